#!/bin/sh
# Starts delcheck on a board. It lies at the top of the folder that scripts/cross_build.sh makes,
# and of the one that --device sends.
#
# A vendor's driver belongs with the board's own C and C++ libraries, so ours stand in only where
# those are missing or too old. DELCHECK_EMULATOR may name an emulator, such as qemu-aarch64.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
program=$here/bin/delcheck
emulator=${DELCHECK_EMULATOR:-}
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$here/lib"

if [ -z "$emulator" ] && "$program" --version >/dev/null 2>&1; then
  exec "$program" "$@"
fi
for loader in "$here"/lib/system/ld*; do export DELCHECK_LOADER="$loader"; done
export DELCHECK_LIBRARIES="$here/lib/system:$LD_LIBRARY_PATH"
# shellcheck disable=SC2016,SC2089,SC2090 # A shell reads this when a worker starts.
export DELCHECK_WORKER_LAUNCHER="$emulator"' "$DELCHECK_LOADER" --library-path "$DELCHECK_LIBRARIES"'
# shellcheck disable=SC2086 # The emulator may be empty, or have arguments.
exec $emulator "$DELCHECK_LOADER" --library-path "$DELCHECK_LIBRARIES" "$program" "$@"
