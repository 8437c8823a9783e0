# shellcheck shell=bash
# What the scripts share. Progress and errors go to stderr; stdout is left to the command.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/delcheck

say() { echo "delcheck: $*" >&2; }

# Status 1 is a verdict on a delegate, so a script that cannot do its job exits with 2.
die() {
  say "$*"
  exit 2
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  die "this failed: $*"
}

# Installs those of the named Debian packages that are missing. Elsewhere it does nothing, and
# CMake names what it cannot find.
install_packages() {
  command -v apt-get >/dev/null || return 0
  local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo "${as_root[@]}")
  fi
  say "installing ${missing[*]}"
  # One unreachable source fails the update, yet the packages may well be in another.
  "${as_root[@]}" apt-get update -qq >&2 </dev/null || true
  quietly "${as_root[@]}" apt-get install -y --no-install-recommends "${missing[@]}" </dev/null
}

install_build_packages() {
  install_packages g++ cmake ninja-build python3 flatbuffers-compiler libflatbuffers-dev \
    libabsl-dev libbenchmark-dev libcli11-dev libeigen3-dev libgmock-dev libgtest-dev \
    libpthreadpool-dev libpugixml-dev libtomlplusplus-dev libxnnpack-dev nlohmann-json3-dev \
    libssl-dev zlib1g-dev
}

# install_once FOLDER COMMAND...: fills a folder, unless the same command has already done so.
install_once() {
  local folder=$1
  shift
  [[ -f $folder/.installed && $(<"$folder/.installed") == "$*" ]] && return
  say "installing into $folder"
  rm -rf "$folder"
  mkdir -p "$(dirname "$folder")"
  quietly "$@"
  echo "$*" >"$folder/.installed"
}

# unpack_packages FOLDER APT_ARGUMENT...: with all that they depend on, through an apt state of its
# own. Nothing is installed.
unpack_packages() {
  local folder=$1 state=$1/apt package
  shift
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  touch "$state/status"
  local options=(-o Debug::NoLocking=1 -o "Dir::State=$state" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state")
  while [[ $1 == -o ]]; do
    options+=("$1" "$2")
    shift 2
  done
  apt-get "${options[@]}" update || true # One unreachable source fails it, and may not matter.
  apt-get "${options[@]}" install --yes --download-only --no-install-recommends "$@" || return
  # A compiler brings its own C library's headers, and two sets do not mix.
  rm -f "$state"/archives/{libc6-dev,linux-libc-dev}_*.deb
  for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$folder" || return; done
  rm -r "$state"
}

make_venv() { python3 -m venv "$1" && "$1/bin/pip" install "${@:2}"; }

# install_python_packages NAME REQUIREMENT...: into the virtual environment $cache/NAME.
install_python_packages() {
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  install_once "$cache/$1" make_venv "$cache/$1" "${@:2}"
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  [[ $preset != @(sanitize|fuzz) ]] || install_packages clang llvm libclang-rt-dev
  quietly cmake -S "$root" --preset "$preset"
  local command=(cmake --build --preset "$preset" --parallel "$(nproc)" ${1:+--target "$@"})
  if [[ -t 2 ]]; then
    (cd "$root" && "${command[@]}" >&2) || die "the build failed"
  else
    (cd "$root" && quietly "${command[@]}") || exit
  fi
}
