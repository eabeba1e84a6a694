#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: requeue [-IS WRAPPER] PROGRAM [ARGUMENT...]
#
# Sends a job back to the queue, without Python. A node that refuses unpinned jobs uses it in place of a broken wrapper.
# It is also installed under Python's name, where the wrapper's first line finds it if the real one has gone.
reason="it fails its self-test"
if [ "$1" = -IS ]; then
    reason="its Python, ${0##*/}, is missing"
    shift 2
fi
echo "$reason" >&2

report=${_CONDOR_WRAPPER_ERROR_FILE-}
case $1 in
    */sshd) [ -z "${_CONDOR_JOB_PIDS-}" ] || report= ;; # the report of a login would end the job beside it
esac
[ "$report" ] || exit 127

PATH=/usr/bin:/bin
umask 022
chmod 711 "${report%/*}"
until echo "corepin-wrapper: $reason" > "$report" || [ -e "$report" ]; do sleep 15; done
exit 1
