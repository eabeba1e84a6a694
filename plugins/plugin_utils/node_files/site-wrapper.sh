#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: site-wrapper USER_JOB_WRAPPER
#
# A starter runs this as it reads its configuration, if the site has a wrapper of its own. It prints lines of that
# configuration. Unless they say that our wrapper may run before the site's, the job starts as under stock HTCondor.
PATH=/usr/bin:/bin
wrapper=$*

case $wrapper in
    "${0%/*}-wrapper" | "${0%/*}/requeue") # This is our own, if HTCondor reads its config directory twice.
        echo 'COREPIN_MAY_WRAP = true'
        exit
        ;;
esac
if [ ! -f "$wrapper" ] || [ ! -x "$wrapper" ]; then
    echo "COREPIN_WHY_NOT = the site's USER_JOB_WRAPPER is missing or not executable"
elif @PINS_BY_ITSELF@; then
    echo "COREPIN_WHY_NOT = the site's USER_JOB_WRAPPER pins jobs by itself"
else
    printf 'COREPIN_SITE_WRAPPER = %s\nCOREPIN_MAY_WRAP = true\n' "$wrapper"
fi
