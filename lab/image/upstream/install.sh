#!/bin/bash
# Usage: install.sh SERIES, such as 25.0
set -euo pipefail
. /etc/os-release
series=$1 major=${VERSION_ID%%.*}
repository=https://htcss-downloads.chtc.wisc.edu/repo

if [[ $ID == ubuntu ]]; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install --yes ca-certificates curl
    mkdir -p /etc/apt/keyrings
    curl -fsSL "$repository/keys/HTCondor-$series-Key" -o /etc/apt/keyrings/htcondor.asc
    curl -fsSL "$repository/ubuntu/htcondor-$series-$VERSION_CODENAME.list" -o /etc/apt/sources.list.d/htcondor.list
    apt-get update
    apt-get install --yes --no-install-recommends condor dbus openssh-client openssh-server procps python3 python3-apt \
        sudo systemd systemd-sysv util-linux
else
    dnf --assumeyes install epel-release dnf-plugins-core
    dnf config-manager --set-enabled "$( ((major == 8)) && echo powertools || echo crb)"
    dnf --assumeyes install "$repository/$series/htcondor-release-current.el$major.noarch.rpm"
    # EL8's own Python is 3.6. Labs have no network, so hwloc comes now.
    dnf --assumeyes install condor hwloc openssh-clients openssh-server procps-ng sudo systemd tar util-linux \
        "$( ((major == 8)) && echo python3.12 || echo python3)"
    ssh-keygen -A
    # Or PAM's helper needs a capability to read it, which the AppArmor of an Ubuntu host takes away.
    chmod 600 /etc/shadow
    # EL8's sshd reads no drop-ins.
    ((major > 8)) || sed -i '1i MaxSessions 64\nUsePAM no' /etc/ssh/sshd_config
fi
systemctl enable condor
