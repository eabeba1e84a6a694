#!/bin/bash
# Usage: guest.sh NAME IMAGE_DIRECTORY SSH_PORT [CGROUP_VERSION]
#
# Boot a guest with 2 sockets x 4 cores x 2 threads and a NUMA node per socket. It is emulated, so it needs no KVM.
# The image stays as it is; console.log and qemu.pid appear in the current directory.
set -euo pipefail

kernel_options=(
    root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet systemd.hostname=guest
    # With -no-reboot, a sick kernel ends QEMU, and ssh fails at once.
    oops=panic panic=-1
    # QEMU must translate a program anew for each address that it runs at.
    norandmaps
    # Checks that only cost time here, or take slowness for a fault.
    mitigations=off audit=0 cryptomgr.notests init_on_alloc=0 nowatchdog no_timer_check tsc=reliable
)
kernel=$2/vmlinuz
if [[ ${4-} == 1 ]]; then
    kernel+=-v1
    kernel_options+=(systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1)
fi

# One thread runs all CPUs: with thread=multi, QEMU 7.2 now and then crashes a kernel that patches its own code.
qemu-system-x86_64 -name "$1" -nodefaults -machine q35 -accel tcg,thread=single -cpu Nehalem,+rdrand \
    -m 4G -smp 16,sockets=2,cores=4,threads=2 \
    -object memory-backend-ram,id=m0,size=2G -numa node,nodeid=0,memdev=m0 -numa cpu,node-id=0,socket-id=0 \
    -object memory-backend-ram,id=m1,size=2G -numa node,nodeid=1,memdev=m1 -numa cpu,node-id=1,socket-id=1 \
    -kernel "$kernel" -append "${kernel_options[*]}" -no-reboot \
    -drive "id=disk,if=none,file=$2/disk.img,format=raw,snapshot=on" -device nvme,drive=disk,serial=lab,max_ioqpairs=1 \
    -netdev "user,id=net,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:$3-:22" -device virtio-net-pci,netdev=net,romfile= \
    -display none -serial file:console.log -daemonize -pidfile "$PWD/qemu.pid"
