#!/bin/sh
# Written by the Ansible collection corepin.htcondor, which undoes any edit.
# Usage: attributes CONDOR_BIN
#
# A cron job of the startd's that keeps running, and hands it each ad that the service writes. It only reads a file, so
# a service that hangs cannot hold up the startd.
PATH=$1:/usr/bin:/bin
file=/run/corepin/attributes

# An ad ends with a mark, which changes when the startd should act on it and tell the collector at once.
end_ad() {
    if [ "$1" = "$mark" ]; then
        echo '- update:false'
    else
        mark=$1
        echo '- update:true'
        # That line has no effect in HTCondor 23.9 to 25.4, and in no release does it make the startd look at its policy.
        # This command does both, if we have WRITE access. The startd ignores the attribute in it.
        echo 'MyType = "Command"' | timeout 20 condor_update_machine_ad > /dev/null 2>&1
    fi
}

without_service() {
    printf '%s = undefined\n' CpuPinnedJobs CpuUnpinnedJobs CpuSplitJobs CpuFreeInOneNode
    printf '%s\n' 'CpuPinningReady = false' 'CorepinFault = "the pinning service does not run"'
    end_ad stopped
}

mark=
tail --pid=$$ --follow=name --retry --lines=+1 "$file" 2>&1 | while read -r line; do
    case $line in
        tail:*) [ -e "$file" ] || without_service ;;
        -*) end_ad "$line" ;;
        *) printf '%s\n' "$line" || exit ;;
    esac
done
