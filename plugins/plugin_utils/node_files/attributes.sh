#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: attributes CONDOR_BIN
#
# The startd runs this as a continuous cron job. It hands the startd each ad that the pinning service writes. It only
# reads a file, so a service that hangs cannot hold up the startd. It adds whether pinning is switched off, since that
# must be known without the service.
PATH=$1:/usr/bin:/bin
file=/run/corepin/attributes switch=/etc/corepin-off.conf

# Ends an ad. $1 is the ad's mark, which changes when the startd should act on the ad and update the collector at once.
end_ad() {
    if [ "$1" = "$mark" ]; then
        echo '- update:false'
    else
        mark=$1
        echo '- update:true'
        # That line has no effect in HTCondor 23.9 to 25.4, and in no release does it make the startd evaluate its
        # policy. This command does both, if we have WRITE access. The startd ignores the attribute that it sends.
        echo 'MyType = "Command"' | timeout 20 condor_update_machine_ad > /dev/null 2>&1
    fi
}

# Prints the latest ad for the startd, together with the position of the switch.
publish() {
    [ -e "$switch" ] && is_off=true || is_off=false
    printf '%s\n' "$ad" "CorepinOff = $is_off" || exit
    [ $is_off = false ] || echo 'CpuPinningReady = false'
    end_ad "$ad_mark $is_off"
}

# Prints the attributes of a node whose pinning service does not run.
without_service() {
    printf '%s = undefined\n' CpuPinnedJobs CpuUnpinnedJobs CpuSplitJobs CpuFreeInOneNode
    printf '%s\n' 'CpuPinningReady = false' 'CorepinFault = "the pinning service does not run"'
}

# Besides the files' lines, tail prints a line that starts with "tail:" when either file appears or disappears.
mark= ad= lines= newline='
'
tail --pid=$$ --follow=name --retry --lines=+1 "$file" "$switch" 2>&1 | while read -r line; do
    case $line in
        tail:*"$switch"*) [ -z "$ad" ] || publish ;;
        tail:*) [ -e "$file" ] || { ad=$(without_service) ad_mark=stopped; publish; } ;;
        -*) ad=${lines%"$newline"} ad_mark=$line lines=; publish ;;
        Cpu* | Corepin*) lines=$lines$line$newline ;;
    esac
done
