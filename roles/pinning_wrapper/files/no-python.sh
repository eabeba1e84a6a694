#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: no-python.sh -IS WRAPPER PROGRAM [ARGUMENT...]
#
# The wrapper's first line finds this script where its Python has gone. That happens to a job whose starter tested the
# wrapper before. The job goes back to the queue, and its next starter leaves the wrapper out.
reason="its Python, ${0##*/}, is missing"
echo "$reason" >&2

report=${_CONDOR_WRAPPER_ERROR_FILE-}
case $3 in
    */sshd) [ -z "${_CONDOR_JOB_PIDS-}" ] || report= ;; # the report of a login would end the job beside it
esac
[ "$report" ] || exit 127

PATH=/usr/bin:/bin
umask 022
chmod 711 "${report%/*}"
until echo "corepin-wrapper: $reason" > "$report" || [ -e "$report" ]; do sleep 15; done
exit 1
