#!/usr/bin/env bash
# Usage: scripts/fuzz.sh [SECONDS] [TARGET...]
#
# Runs the fuzzers of tests/fuzz one after another, each for SECONDS (600). A target is a file's
# name without _fuzzer.cc; all run by default. Exits with 1 if any finds a fault.
#
#   DELCHECK_PROGRAM   A delcheck that makes the seeds, in place of building one.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

seconds=600
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  seconds=$1
  shift
fi
mapfile -t all_targets < <(basename -s _fuzzer.cc "$root"/tests/fuzz/*_fuzzer.cc)
(($#)) || set -- "${all_targets[@]}"
for target; do
  [[ -f $root/tests/fuzz/${target}_fuzzer.cc ]] ||
    die "there is no fuzzer '$target'; there are: ${all_targets[*]}"
done

work=$root/build-fuzz
delcheck=${DELCHECK_PROGRAM:-$root/build/bin/delcheck}
largest_input=16384

# take_seeds TARGET FOLDER NAME [COUNT]: distinct files of that name, called after their contents.
take_seeds() {
  local hash file
  mkdir -p "$work/seeds/$1"
  find "$2" -name "$3" -size "-${largest_input}c" -exec sha1sum {} + | sort -u -k 1,1 |
    sed -n "1,${4:-\$}p" | while read -r hash file; do cp "$file" "$work/seeds/$1/$hash"; done
}

make_seeds() {
  local made=$work/seeds/made
  "$delcheck" export --level quick --out "$made/cases"
  take_seeds model "$made/cases" model.tflite
  take_seeds npy "$made/cases" input_0.npy 200
  take_seeds case_json "$made/cases" case.json 200
  take_seeds baseline "$root/tests/baselines" '*.txt'

  local models=("$work"/seeds/model/*)
  python3 -m zipfile -c "$made/models.task" "${models[@]:0:2}"
  take_seeds archive "$made" models.task
  python3 -m zipfile -c "$made/samples.npz" "$(find "$made/cases" -path '*NEG*float32*' -name input_0.npy -print -quit)"
  take_seeds archive "$made" samples.npz
  "$delcheck" plan "${models[0]}" --out "$made/plan"
  take_seeds plan_csv "$made/plan" plan.csv

  # This delegate is faulty, so the report has findings, and the status is 1.
  "$delcheck" run fake:simple --option fault=ignores-activation --level quick --jobs 1 \
    --filter 'numeric/CONV_2D/float32/*' --out "$made/run" || (($? == 1))
  take_seeds report "$made/run" report.json
  # The fuzzer has no settings and no libraries for it to match.
  grep -Ev '^(setting|content) ' "$made/run/journal.txt" | cut -c -2000 | sed -n 1,30p >"$made/journal"
  take_seeds journal "$made" journal
  "$delcheck" bench example --op ADD --out "$made/bench"
  take_seeds bench "$made/bench" bench.json

  echo 'int puts(const char*); void tflite_plugin_create_delegate() { puts(""); }' |
    clang -x c -shared -fPIC -Wl,-z,noseparate-code,-rpath,folder -o "$made/library" -
  take_seeds library "$made" library
  printf '%s\n' 'level = "quick"' 'op = ["ADD"]' 'allow = ["ADD/int8:steps=1"]' 'shard = "1/2"' \
    "reset = \"a 'b c'\"" 'budget = 1.5' 'resume = true' 'option = ["key=value"]' >"$made/config"
  take_seeds config "$made" config
  # It loads the model, gives one float, and unloads.
  printf 'B\2\0C\2\0B\3\0D\3\20\1\0\0\0\1\0\0\0\4\0\0\0....B\4\0C\4\0' >"$made/answers"
  take_seeds firmware "$made" answers
  rm -r "$made"
}

install_build_packages
say "building the fuzzers"
build fuzz "${@/%/_fuzzer}"
if [[ ! -d $work/seeds/firmware ]]; then
  say "making the seeds"
  [[ -n ${DELCHECK_PROGRAM:-} ]] || build default delcheck
  make_seeds >/dev/null
fi

status=0
for target; do
  mkdir -p "$work"/{corpus,seeds}/"$target" "$work/faults"
  log=$work/$target.log
  say "fuzzing $target for $seconds s"
  if "$work/bin/${target}_fuzzer" -max_total_time="$seconds" -max_len="$largest_input" -timeout=20 \
    -malloc_limit_mb=256 -artifact_prefix="$work/faults/$target-" \
    "$work/corpus/$target" "$work/seeds/$target" 2>"$log"; then
    echo "$target: no fault. $(tail -n 1 "$log")"
  else
    echo "$target: a fault, which $log describes"
    status=1
  fi
done
exit "$status"
