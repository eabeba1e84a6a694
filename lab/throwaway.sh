#!/bin/bash
# Usage: SCENARIO=name lab/run lab/throwaway.sh COMMAND...
#
# Run a command that creates a lab, and remove the lab however the command ends.
set -u

remove() {
    [[ -e $LAB_DIR ]] || return 0
    local log
    log=$(molecule destroy --scenario-name "$SCENARIO" 2>&1) || { echo "$log" >&2; exit 1; }
}

remove # what a killed run left
trap remove EXIT
trap 'exit 130' HUP INT TERM
"$@"
