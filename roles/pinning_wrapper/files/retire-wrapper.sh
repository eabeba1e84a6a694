#!/bin/sh
# Usage: retire-wrapper.sh WRAPPER HELPERS
# Removes the wrapper and its helpers' directory as soon as the starters that run now have ended.
set -eu

starters=$(grep -sxl condor_starter /proc/[0-9]*/comm | cut -d / -f 3)
[ "$starters" ] || exec rm -rf "$1" "$2"

# systemd turns $$ into $.
exec systemd-run --quiet --collect --unit corepin-retire --description "Remove $1 once its starters have ended" \
    /bin/sh -c 'for pid in $$2; do tail --pid="$$pid" -f /dev/null; done; rm -rf "$$0" "$$1"' "$1" "$2" "$starters"
