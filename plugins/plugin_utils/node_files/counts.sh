#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: counts [FILE [SECONDS]]
#
# A cron job of the startd's that keeps running. It prints the service's counts whenever they have changed, and has the
# startd send them to the collector at once. It only reads a file, so a service that hangs cannot hold up the startd.
PATH=/usr/bin:/bin
file=${1-/run/corepin/counts} pause=${2-15}

# The service writes the file every 5 s. Without it nothing is known.
counts() {
    if [ "$(find "$file" -newermt '12 seconds ago' 2> /dev/null)" ]; then
        grep -Ex 'Cpu[A-Za-z]+ = [0-9]+' "$file"
    else
        printf '%s = undefined\n' CpuPinnedJobs CpuUnpinnedJobs CpuSplitJobs CpuFreeInOneNode
    fi
}

main() {
    told=
    while [ -e "/proc/$PPID" ]; do
        now=$(counts)
        [ "$now" = "$told" ] || printf '%s\n- update:true\n' "$now"
        told=$now
        sleep "$pause" > /dev/null 2>&1
    done
}

main
