#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: requeue [-IS WRAPPER] PROGRAM [ARGUMENT...]
#
# Sends a job back to the queue, without Python. A node that refuses unpinned jobs uses it while it cannot pin any.
# A copy of this script has Python's name. If the real Python has gone, the wrapper's first line runs that copy, with
# "-IS WRAPPER" as the first two arguments.
PATH=/usr/bin:/bin
if [ "$1" = -IS ]; then
    shift 2
    [ -n "${_CONDOR_WRAPPER_ERROR_FILE-}" ] || { echo "${0##*/} is missing" >&2; exit 127; } # The caller is no starter.
fi
case $1 in
    */sshd) [ -z "${_CONDOR_JOB_PIDS-unknown}" ] || exec "$@" ;; # Refusing a login would end the job beside it.
esac

sleep 15 # By then the startd takes no more jobs, so this job does not come straight back.
report=$_CONDOR_WRAPPER_ERROR_FILE
umask 022
chmod 711 "${report%/*}"
until echo "corepin: this node cannot pin jobs just now" > "$report" || [ -e "$report" ]; do sleep 15; done
exit 1
