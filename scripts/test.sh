#!/usr/bin/env bash
# Builds everything and runs delcheck's own tests. Arguments go to ctest, such as `-R kernels`.
#
#   DELCHECK_PRESET            A preset of CMakePresets.json, in place of `default`.
#   DELCHECK_SHARED_DIR        A folder that holds models/ and minimalloc/.
#   DELCHECK_MICRO_PYTHON      A Python that has tflite-micro.
#   DELCHECK_LITERT_PYTHON     A Python that has ai-edge-litert, and openvino for the NPU tests.
#   DELCHECK_VULKAN_DRIVER     The ICD file of lavapipe, for the GPU accelerator.
#   DELCHECK_XNNPACK_LIBRARY   A library that exports Google's XNNPACK delegate.
#   DELCHECK_ADB_PACKAGES      A folder into which Debian's adb and adbd have been unpacked.
#   DELCHECK_SLOW_TESTS        Any value: also reduce every fault of the fake from a plain run.
#
# Tests that need any but the first are skipped without it; .ci/run sets them all up.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

preset=${DELCHECK_PRESET:-default}
install_build_packages
say "building the tests"
build "$preset"

cd "$root"
status=0
ctest --preset "$preset" --parallel "$(nproc)" "$@" || status=$?

note_if_unset() { [[ -n ${!1:-} ]] || echo "Skipped the tests that need $2: $1 is not set."; }
note_if_unset DELCHECK_SHARED_DIR "real models and planning problems"
note_if_unset DELCHECK_MICRO_PYTHON "tflite-micro"
note_if_unset DELCHECK_LITERT_PYTHON "the real runtime"
note_if_unset DELCHECK_VULKAN_DRIVER "a Vulkan driver"
note_if_unset DELCHECK_XNNPACK_LIBRARY "Google's XNNPACK delegate"
note_if_unset DELCHECK_ADB_PACKAGES "adbd"
PATH=$PATH:/usr/sbin command -v sshd >/dev/null || echo "Skipped the tests that need sshd."
note_if_unset DELCHECK_SLOW_TESTS "several minutes"
[[ -e /usr/bin/chromium ]] || echo "Skipped the tests that need a browser: there is no /usr/bin/chromium."
exit "$status"
