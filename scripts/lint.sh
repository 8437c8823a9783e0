#!/usr/bin/env bash
# Runs every linter on the named files, or on the whole checkout. It goes on after a complaint,
# so that one run shows them all.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

# Versions are pinned, because each release formats and complains a little differently. Older
# clang-tidy also spends most of its time in system headers.
clang_format=clang-format-22
clang_tidy=clang-tidy-22
install_build_packages
install_packages git shellcheck "$clang_format" "$clang_tidy"
install_python_packages linters ruff==0.17.8 mypy==2.5.0 numpy==2.4.6

if (($#)); then
  listing=$(realpath -e --relative-to="$root" -- "$@") || exit 2
else
  listing=$(git -C "$root" ls-files --cached --others --exclude-standard)
fi
cd "$root"
failed=()

# lint PATTERN COMMAND...: runs the command on the files whose paths match, if there are any.
lint() {
  local files
  mapfile -t files < <(grep -P "$1" <<<"$listing")
  shift
  ((${#files[@]})) || return 0
  say "$* (${#files[@]} files)"
  "$@" "${files[@]}" || failed+=("$1")
}

tidy() {
  build lint
  printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" "$clang_tidy" -p build-lint --quiet
}

PATH=$cache/linters/bin:$PATH
lint '\.(cc|h)$' "$clang_format" --dry-run --Werror
lint '\.sh$|^\.ci/run$' shellcheck --external-sources
lint '\.py$' ruff check --quiet
lint '\.py$' ruff format --quiet --diff
lint '(?<!_test)\.py$' mypy
lint '\.cc$' tidy

((${#failed[@]} == 0)) || {
  say "complaints from: ${failed[*]}"
  exit 1
}
