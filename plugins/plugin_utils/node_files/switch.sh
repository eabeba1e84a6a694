#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: switch off [REASON]
#        switch on
#
# Switches the pinning of new jobs off, or on again. `corepin off`, `corepin on` and the playbooks of those names run
# this. Each new starter reads the file by itself, so a switch needs no Python, no service and no reconfig.
PATH=$PATH:/usr/bin:/bin
file=/etc/corepin-off.conf
setting='COREPIN_OFF = true'

fail() {
    echo "corepin: $1" >&2
    exit 1
}

# Prints $1 as one comment line of at most 300 bytes. Control characters and backslashes become spaces, since they could
# let the text out of its comment, and every starter would then fail.
comment() {
    printf '%s' "# $1" | tr '\000-\037\177\\' '[ *]' | cut -b -300
}

# Prints the text of the switch file. $1 is the admin's reason.
content() {
    comment "While this file exists, new jobs start unpinned. corepin on deletes it."
    comment "format: 1"
    comment "since: $(date -u +%Y-%m-%dT%H:%M:%SZ)"
    comment "by: ${SUDO_USER:-root}"
    comment "reason: $1"
    echo "$setting"
}

# Fails if HTCondor still pins jobs, which happens if an earlier release's configuration does not read the file.
require_effect() {
    case $(condor_config_val -subsystem STARTER -macro '$(COREPIN_OFF:false) $(CpuAffinityMode)' 2> /dev/null) in
        'false "wrapper"' | 'false "native"' | 'false "static"')
            fail "jobs are still pinned, since this node's zz-corepin.conf does not read $file; run corepin.htcondor.site"
            ;;
    esac
}

switch_off() {
    now=already
    if ! grep -qsxF "$setting" "$file"; then
        now=now draft=$file.$$
        umask 022
        content "$1" > "$draft" && sync "$draft" && mv "$draft" "$file" && sync "${file%/*}" ||
            { rm -f "$draft"; fail "$file cannot be written"; }
    fi
    require_effect
    echo "Pinning is $now switched off. New jobs start unpinned, and running jobs keep their CPUs."
}

switch_on() {
    [ -e "$file" ] && now=now || now=already
    rm -f "$file" && sync "${file%/*}" || fail "$file cannot be deleted"
    echo "Pinning is $now switched on."
}

case ${1-} in
    off | on) [ "$(id -u)" = 0 ] || fail "only root can switch pinning $1; use sudo" ;;
    *) fail "usage: ${0##*/} off [REASON], or ${0##*/} on" ;;
esac
position=$1
shift
"switch_$position" "$*"
