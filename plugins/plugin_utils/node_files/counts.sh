#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: counts CONDOR_BIN
#
# A cron job of the startd's that keeps running, and prints the service's counts whenever they have changed. It only
# reads a file, so a service that hangs cannot hold up the startd.
PATH=$1:/usr/bin:/bin
file=/run/corepin/counts

# The service writes the file every 5 s. Without it nothing is known.
counts() {
    if [ "$(find "$file" -newermt '12 seconds ago' 2> /dev/null)" ]; then
        grep -Ex 'Cpu[A-Za-z]+ = [0-9]+' "$file"
    else
        printf '%s = undefined\n' CpuPinnedJobs CpuUnpinnedJobs CpuSplitJobs CpuFreeInOneNode
    fi
}

# Has the startd send its slots' ads to the collector. Printing `update:true` should do that, but does not in HTCondor
# 23.9 to 25.4. This command works in all releases, if we have WRITE access. The startd ignores the attribute in it.
push() {
    sleep 1
    echo 'MyType = "Command"' | timeout 20 condor_update_machine_ad
} > /dev/null 2>&1

main() {
    told=
    while [ -e "/proc/$PPID" ]; do
        now=$(counts)
        if [ "$now" != "$told" ]; then
            printf '%s\n-\n' "$now"
            if grep -qsx '# push' "$file"; then
                push || printf '%s\n- update:true\n' "$now"
            fi
        fi
        told=$now
        sleep 15 > /dev/null 2>&1
    done
}

main
