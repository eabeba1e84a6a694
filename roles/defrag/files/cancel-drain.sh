#!/bin/sh
# Cancels a drain of the defrag daemon's, on a node that has our policy and still runs jobs.
# On an empty node it ends by itself, and a cancel could leave the startd with no retirement time.
set -eu

condor_config_val WholeMachineHold > /dev/null 2>&1 || exit 0
address=$(head -n 1 "$(condor_config_val STARTD_ADDRESS_FILE)" 2> /dev/null) || exit 0
if condor_status -direct "$address" -constraint 'State == "Claimed"' -af DrainReason | grep -q '^Defrag'; then
    condor_drain -cancel "$address"
    echo cancelled
fi
