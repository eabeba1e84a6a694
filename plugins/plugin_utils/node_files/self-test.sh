#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: self-test starter run|refuse [SITE_WRAPPER]
#        self-test startd run|refuse BIN
#
# Tells HTCondor whether a job could start through the wrapper. It needs no Python, since that may be what is broken.
# A starter runs it as it reads its configuration, and gets lines of that. The startd runs it as a cron job, and gets
# attributes for the slots.
PATH=/usr/sbin:/usr/bin:/sbin:/bin
wrapper=${0%/*}-wrapper
reader=$1 on_pin_failure=$2

# Fails if the wrapper does, and says why in $fault.
try_wrapper() {
    answer=$(timeout 60 "$wrapper" --self-test 2>&1 < /dev/null)
    [ "$answer" = works ] && return
    fault="$wrapper does not work: $(printf '%s\n' "${answer:-it gives no answer}" | tail -n 1)"
    return 1
}

# By its mode, since the jobs' users may have rights that this account lacks.
is_no_program() {
    mode=$(LC_ALL=C stat --dereference --format %A "$1" 2>&1)
    case $mode in
        *"No such file"* | *"Not a directory"* | d????????? | -??-??-??-) return 0 ;;
    esac
    return 1
}

for_starter() {
    # The schedd's starters run local-universe jobs, which have no slot and which no startd could hold.
    parent=$(cat "/proc/${CONDOR_INHERIT%% *}/comm" 2> /dev/null)
    if [ "${COREPIN_SITE_ONLY-}" ] || [ "$parent" = condor_schedd ]; then
        return
    fi
    # Where HTCondor reads its config directory twice, it finds our wrapper the second time.
    case $* in
        "$wrapper" | "${0%/*}/requeue") printf 'COREPIN_WRAPPER = %s\n' "$*" && return ;;
    esac
    if ! try_wrapper; then
        logger -p daemon.warning -t corepin-wrapper "$fault"
        [ "$on_pin_failure $parent" = "refuse condor_startd" ] || return 0
        sleep 15 # by then the startd takes no more jobs, so this one does not come straight back
        wrapper=${0%/*}/requeue
    fi
    printf 'COREPIN_SITE_WRAPPER = %s\nCOREPIN_WRAPPER = %s\n' "$*" "$wrapper"
}

for_startd() {
    fault='' closed=false
    try_wrapper || [ "$on_pin_failure" = run ] || closed=true
    site_wrapper=$(COREPIN_SITE_ONLY=1 "$1/condor_config_val" -subsystem STARTER USER_JOB_WRAPPER 2> /dev/null)
    if [ "$site_wrapper" ] && is_no_program "$site_wrapper"; then
        fault="the site's USER_JOB_WRAPPER, $site_wrapper, is missing or not executable" closed=true
    fi
    printf 'CorepinFault = "%s"\nCorepinClosed = %s\n' "$(printf %s "$fault" | tr -c ' !#-[]-~' '?')" "$closed"
}

shift 2
"for_$reader" "$@"
