#!/usr/bin/env bash
# Installs what is missing, builds delcheck, and runs it with the given arguments.
# With none, it checks the example delegate.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

program=$root/build/bin/delcheck
[[ -x $program ]] || say "building; the first time takes a few minutes"
mkdir -p "$root/build"
# Several runs may start at once, and must not build in the same folder together.
(
  flock 9
  install_build_packages
  build default delcheck_installable
) 9>"$root/build/.lock" </dev/null

(($#)) || set -- run example
exec "$program" "$@"
