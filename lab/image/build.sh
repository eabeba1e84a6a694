#!/bin/bash
# Usage: [IMAGE=debian-13] [HTCONDOR=25.0] [HTCONDOR_TREE=/path] build.sh container|guest
#
# Build one of the lab's images unless it is cached, and print where it is: an image name for the container, a
# directory for the guest. Images are named after a hash of their recipe, so a changed recipe builds anew.
#
# IMAGE is debian-13, debian-12 (which has no HTCondor), or another distribution and its version, such as almalinux-9.
# Those others need the internet, and get the series HTCONDOR.
#
# HTCONDOR_TREE is another HTCondor for debian-13, as `make install DESTDIR=/path` leaves it. See tree/Containerfile.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "$0")"

cache=${COREPIN_CACHE:-$HOME/.cache/corepin}
key=$cache/id_ed25519
system=${IMAGE:-debian-13}
[[ $system == debian-* ]] && flavour=$system || flavour=$system-${HTCONDOR:=25.0}

as_root() { if ((EUID)); then sudo "$@"; else "$@"; fi; }
podman() { as_root env podman --runtime runc --log-level error "$@"; }
build() { podman build --quiet --network host --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 "$@"; }
digest() { find "$@" -type f ! -name "*.pyc" | LC_ALL=C sort | xargs cat | sha256sum | cut -c 1-12; }

# What an image's name ends in, if it has another HTCondor.
tree_suffix=
if [[ ${HTCONDOR_TREE-} && $system == debian-13 ]]; then
    if [[ $HTCONDOR_TREE != /* || ! -x $HTCONDOR_TREE/usr/sbin/condor_master ]]; then
        echo "HTCONDOR_TREE must be the full path of a directory that holds usr/sbin/condor_master." >&2
        exit 2
    fi
    tree_suffix=-$(find "$HTCONDOR_TREE/usr" -printf '%P %s %T@\n' | LC_ALL=C sort | sha256sum | cut -c 1-12)
fi

# Debian from its packages, so that no container registry is needed.
debian() {
    as_root mmdebstrap --quiet --variant=apt --include="$(paste -sd,)" "$1" "$scratch/base.tar"
    podman import --quiet "$scratch/base.tar" "$2"
}

base() {
    local system=${1:-$system} flavour=${1:-$flavour}
    local image=localhost/corepin-base-$flavour:$(digest packages.txt upstream)
    podman image exists "$image" || case $system in
        debian-13) debian trixie "$image" < packages.txt ;;
        debian-12) grep -vx condor packages.txt | debian bookworm "$image" ;;
        *) podman build --quiet --build-arg DISTRIBUTION="${system/-/:}" --build-arg HTCONDOR="$HTCONDOR" \
            --tag "$image" upstream ;;
    esac >&2
    echo "$image"
}

# One stage of the Containerfile, with any other HTCondor on top.
stage() {
    local base old_base image=localhost/corepin-$1-$flavour:$(digest . "$key.pub")
    if ! podman image exists "$image"; then
        echo "Building $image"
        base=$(base)
        [[ $1 == guest ]] && old_base=$(base debian-12) || old_base=$base
        build --build-arg BASE="$base" --build-arg OLD_BASE="$old_base" --build-arg SSH_KEY="$(< "$key.pub")" \
            --target "$1" --tag "$image" .
    fi >&2
    if ! podman image exists "$image$tree_suffix"; then
        echo "Building $image$tree_suffix"
        build --build-arg BASE="$image" --file "$PWD/tree/Containerfile" --tag "$image$tree_suffix" "$HTCONDOR_TREE"
    fi >&2
    echo "$image$tree_suffix"
}

# The guest stage, as two kernels and a disk. Debian has no Apptainer, so that comes from conda-forge if it can.
guest() {
    local image root directory=$cache/guest-$(digest . "$key.pub")$tree_suffix
    command -v micromamba > /dev/null || directory+=-without-apptainer
    if [[ ! -d $directory ]]; then
        image=$(stage guest)
        root=$(podman image mount "$image")
        as_root cp -a "$root" "$scratch/root"
        podman image unmount "$image"
        # Podman keeps these files out of images.
        as_root truncate --size 0 "$scratch/root/etc/resolv.conf"
        printf '127.0.0.1 localhost\n10.0.2.15 guest\n' | as_root tee "$scratch/root/etc/hosts" > /dev/null
        mkdir "$scratch/guest"
        cp "$scratch"/root/boot/vmlinuz-* "$scratch/guest/vmlinuz"
        cp "$scratch/root/boot/cgroup-v1" "$scratch/guest/vmlinuz-v1"
        if [[ $directory != *-without-apptainer ]]; then
            micromamba create --quiet --yes --prefix "$scratch/apptainer" --relocate-prefix /srv/apptainer --always-copy \
                --override-channels --channel conda-forge apptainer=1.4
            as_root cp -a "$scratch/apptainer" "$scratch/root/srv/"
        fi
        as_root mke2fs -q -t ext4 -O ^has_journal -d "$scratch/root" "$scratch/guest/disk.img" 4G
        mv "$scratch/guest" "$directory"
    fi >&2
    echo "$directory"
}

mkdir -p "$cache"
exec 9> "$cache/build.lock"
flock 9
scratch=$(mktemp -d -p "$cache")
trap 'as_root rm -rf "$scratch"' EXIT
[[ -e $key ]] || ssh-keygen -q -t ed25519 -N '' -C lab -f "$key"

case ${1-} in
    container) stage container ;;
    guest) guest ;;
    *) echo "Usage: $0 container|guest" >&2; exit 2 ;;
esac
