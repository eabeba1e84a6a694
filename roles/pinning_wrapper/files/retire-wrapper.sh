#!/bin/sh
# Usage: retire-wrapper.sh WRAPPER
# Removes the wrapper as soon as the starters that run now have ended.
set -eu

starters=$(grep -sxl condor_starter /proc/[0-9]*/comm | cut -d / -f 3)
[ "$starters" ] || exec rm -f "$1"

# systemd turns $$ into $.
exec systemd-run --quiet --collect --unit corepin-retire --description "Remove $1 once its starters have ended" \
    /bin/sh -c 'for pid; do tail --pid="$$pid" -f /dev/null; done; rm -f "$$0"' "$1" $starters
