#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: second-start CONDOR_BIN
#
# Our wrapper sends a job back to the queue if it cannot run the job's program, and the service notes the job's id in a
# file. While there is such a file, each new starter runs this script as it reads its configuration. For the job that
# was noted, the script prints a line that leaves our wrapper out. HTCondor then tries the program, and holds the job.
PATH=$1:/usr/bin:/bin
notes=@DIRECTORY@
starter=$PPID

# Prints the GlobalJobId of the starter's job. The starter does not know its job yet, so this asks the startd, whose
# address is the second word of CONDOR_INHERIT.
global_job_id() {
    slot=$(tr '\0' '\n' < "/proc/$starter/cmdline" | grep -x -A 1 -e -a -e -slot-name | tail -n 1)
    startd=$(echo "${CONDOR_INHERIT-}" | cut -d ' ' -f 2)
    [ "$slot" ] && [ "$startd" ] &&
        timeout 10 condor_status -direct "$startd" -constraint "splitSlotName(Name)[0] == \"$slot\"" -af GlobalJobId
}

main() {
    job=$(global_job_id) && [ "$job" ] || return
    # Renaming the note tells the service to pin the job, should its program run after all.
    note=$(grep -lxF -e "$job" "$notes"/*.awaited | head -n 1)
    [ "$note" ] && mv "$note" "$notes/$starter.started" && echo 'COREPIN_WRAPPER ='
}

main 2> /dev/null
exit 0 # Any other status would stop the starter.
