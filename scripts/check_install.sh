#!/usr/bin/env bash
# Takes delcheck as a user does, outside the checkout: from its package, and through FetchContent.
# Each must run the main job on each host, and the example project must pass its tests with it.
#
# The argument is a finished build folder, build/ by default. Its compiler and flags are used.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

build_dir=$(realpath "${1:-$root/build}")
[[ -x $build_dir/bin/delcheck ]] || die "build first: there is no $build_dir/bin/delcheck"
install_packages dpkg-dev file git

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# cached FOLDER NAME: the value of a CMake cache variable.
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt"; }

toolchain=(-G Ninja)
for name in CMAKE_BUILD_TYPE CMAKE_CXX_{COMPILER,COMPILER_LAUNCHER,FLAGS,FLAGS_RELEASE} \
  CMAKE_{EXE,MODULE}_LINKER_FLAGS DELCHECK_{FAST_BUILD,WERROR}; do
  toolchain+=("-D$name=$(cached "$build_dir" "$name")")
done

# check_example SOURCES FOLDER CMAKE_ARGUMENT...
check_example() {
  quietly cmake -S "$1" -B "$2" "${toolchain[@]}" "${@:3}"
  quietly cmake --build "$2" --parallel "$(nproc)"
  quietly ctest --test-dir "$2" --parallel "$(nproc)" --no-tests=error --output-on-failure
}

# check_hosts PROGRAM: a few cases on each host that this machine has.
check_hosts() {
  local run=(quietly "$1" run --level quick --filter 'numeric/RELU/float32/*')
  "${run[@]}" fake:simple
  if [[ -n ${DELCHECK_LITERT_PYTHON:-} ]]; then
    "${run[@]}" fake:simple --host litert
    "${run[@]}" litert:xnnpack
    if "$DELCHECK_LITERT_PYTHON" -c 'import openvino' 2>/dev/null; then
      "${run[@]}" litert:npu --precision bf16
    fi
    if [[ -n ${DELCHECK_VULKAN_DRIVER:-} ]]; then
      VK_DRIVER_FILES=$DELCHECK_VULKAN_DRIVER "${run[@]}" litert:gpu
      VK_DRIVER_FILES=$DELCHECK_VULKAN_DRIVER "${run[@]}" litert:gpu --host litert
    fi
  fi
  [[ -z ${DELCHECK_MICRO_PYTHON:-} ]] || "${run[@]}" micro:python --python "$DELCHECK_MICRO_PYTHON"
  if [[ -x $build_dir/tests/test_firmware ]]; then
    cp "$build_dir/tests/test_firmware" firmware
    "${run[@]}" micro:command --option command=./firmware
  fi
}

check_package() {
  quietly cpack --config "$build_dir/CPackConfig.cmake" -B packages
  quietly dpkg-deb --extract packages/*.deb deb
  quietly deb/usr/bin/delcheck run fake:simple --level quick --suite numeric --op ADD
  check_hosts deb/usr/bin/delcheck

  mkdir prefix
  tar -xzf packages/*.tar.gz -C prefix --strip-components=1
  quietly prefix/bin/delcheck run example --level quick
  if grep -rlF -e "$root" -e "$build_dir" --include='*.cmake' prefix >&2; then
    die "the package refers to the checkout"
  fi
  check_example prefix/share/doc/delcheck/examples installed -DCMAKE_PREFIX_PATH="$work/prefix"
}

check_headers() {
  local include=prefix/include/delcheck
  # The one that is left out needs tflite-micro.
  find "$include" -name '*.h' ! -name tflite_micro.h -print0 |
    quietly xargs -0 -n 1 -P "$(nproc)" "$(cached "$build_dir" CMAKE_CXX_COMPILER)" -std=c++17 \
      -fsyntax-only -I "$include" -x c++ /dev/null -include
}

# Whoever wants only delcheck_add_tests must not need what we build with.
check_without_dependencies() {
  mkdir bare
  cat >bare/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(bare LANGUAGES NONE)
# A project that asks for an earlier release takes this one.
find_package(delcheck 0.0 REQUIRED)
enable_testing()
delcheck_add_tests(example LEVEL quick SUITES numeric ARGS --op ADD)
END
  check_example bare bare/build -DCMAKE_PREFIX_PATH="$work/prefix" \
    -DCMAKE_DISABLE_FIND_PACKAGE_{absl,GTest,nlohmann_json,pugixml}=ON
}

# A repository of the files as they are now, committed or not.
make_origin() {
  local git=(git --git-dir=origin.git -c user.name=delcheck -c user.email=delcheck@localhost)
  quietly git init --bare --initial-branch=main origin.git
  quietly "${git[@]}" --work-tree="$root" add --all
  quietly "${git[@]}" --work-tree="$root" commit --no-verify --no-gpg-sign --message=snapshot
}

check_fetch_content() {
  make_origin
  cp -r "$root/examples" project
  CCACHE_STATSLOG=$work/ccache.log check_example project fetched \
    -DDELCHECK_GIT_URL="file://$work/origin.git" -DCLONE_DIR="$work/clone" \
    -DCMAKE_PROJECT_INCLUDE="$root/tests/front_ends/share_cache.cmake"
  quietly clone/build/bin/delcheck run fetched/libdelcheck_example.so --level quick
  check_hosts clone/build/bin/delcheck
  if [[ -f ccache.log ]]; then
    say "ccache served $(grep -c '_cache_hit$' ccache.log) of $(grep -c '^#' ccache.log) files"
  fi

  # The parent has the tests that it has with the package, and installs nothing of ours.
  diff <(ctest --test-dir installed -N | tail -n +3) <(ctest --test-dir fetched -N | tail -n +3) >&2 ||
    die "as a subproject, delcheck changes its parent's tests"
  quietly cmake --install fetched --prefix parent-prefix
  [[ ! -e parent-prefix ]] || die "as a subproject, delcheck installs itself"
}

say "checking the package"
check_package
check_headers
check_without_dependencies
say "checking FetchContent"
check_fetch_content
say "both ways of taking delcheck work ($SECONDS s)"
