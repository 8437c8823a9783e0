#!/usr/bin/env bash
# Builds delcheck for 64-bit Arm Linux, as one folder to copy to a board: build/aarch64/delcheck.
#
#   scripts/cross_build.sh [--test] [CMAKE_ARGUMENT...]
#
# --test then runs the quick level from that folder under qemu-user, by itself and as the worker of
# --device. Needs Debian's apt, with sources that offer arm64. No arm64 package is installed.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

sysroot=$cache/sysroot-arm64
tree=$root/build/aarch64
bundle=$tree/delcheck
libraries=(libabsl-dev libcli11-dev libeigen3-dev libflatbuffers-dev libgmock-dev libgtest-dev
  libpthreadpool-dev libpugixml-dev libtomlplusplus-dev libxnnpack-dev nlohmann-json3-dev
  libssl-dev zlib1g-dev)

# copy_needed FILE FOLDER: the libraries that it needs, and theirs. The C and C++ libraries go
# apart, since the board's own are preferred.
copy_needed() {
  local name folder source
  for name in $(aarch64-linux-gnu-objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }'); do
    folder=$2
    source=$sysroot/usr/lib/aarch64-linux-gnu/$name
    if [[ -e /usr/aarch64-linux-gnu/lib/$name ]]; then
      folder=$bundle/lib/system
      source=/usr/aarch64-linux-gnu/lib/$name
    fi
    [[ -e $folder/$name || -e $bundle/lib/$name ]] && continue
    cp "$source" "$folder/$name"
    copy_needed "$source" "$2"
  done
}

make_bundle() {
  local plugin name
  rm -rf "$bundle"
  mkdir -p "$bundle/bin" "$bundle/lib/delcheck" "$bundle/lib/system"
  cp "$root/scripts/board_launcher.sh" "$bundle/delcheck"
  cp "$tree/bin/delcheck" "$bundle/bin"
  copy_needed "$tree/bin/delcheck" "$bundle/lib"
  for plugin in "$tree"/lib/delcheck/*.so; do
    cp "$plugin" "$bundle/lib/delcheck"
    copy_needed "$plugin" "$bundle/lib/delcheck"
  done
  # An older delegate names these parts of the C library, and they must match the rest.
  for name in libdl.so.2 libpthread.so.0 librt.so.1; do
    cp "/usr/aarch64-linux-gnu/lib/$name" "$bundle/lib/system"
  done
}

# The emulator is given no sysroot, so this also shows that the folder needs nothing else.
test_bundle() {
  local delegate
  install_packages qemu-user openssh-client openssh-server
  for delegate in example fake:simple; do
    DELCHECK_EMULATOR=qemu-aarch64 "$bundle/delcheck" run "$delegate" --level quick \
      --out "$tree/test-${delegate/:/-}"
  done
  build default delcheck
  python3 -B "$root/tests/boards/boards_test.py" "$root/build" emulated
}

wants_test=
if [[ ${1:-} == --test ]]; then
  wants_test=yes
  shift
fi

command -v apt-get >/dev/null || die "the cross build needs apt"
install_packages g++-aarch64-linux-gnu cmake ninja-build flatbuffers-compiler
install_once "$sysroot" unpack_packages "$sysroot" -o APT::Architecture=arm64 \
  -o APT::Architectures=arm64 "${libraries[@]}"
quietly cmake -S "$root" --preset default -B "$tree" --toolchain "$root/cmake/Aarch64.cmake" \
  -DDELCHECK_SYSROOT="$sysroot" -DDELCHECK_BUILD_TESTS=OFF "$@"
cmake --build "$tree" --target delcheck --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" >&2 ||
  die "the build failed"
make_bundle
say "--device now finds $bundle; or copy it to the board, and run the script delcheck in it"
[[ -z $wants_test ]] || test_bundle
