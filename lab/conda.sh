#!/bin/bash
# Usage: conda.sh PACKAGE...
#
# Install packages from conda-forge unless they are cached, and print their prefix.
set -euo pipefail

cache=${COREPIN_CACHE:-$HOME/.cache/corepin}/conda
prefix=$cache/$(sha256sum <<< "$*" | cut -c 1-12)

mkdir -p "$cache"
exec 9> "$cache/lock"
flock 9

if [[ ! -e $prefix/complete ]]; then
    echo "Installing $*"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" \
        || { echo "micromamba could not install $*." >&2; exit 1; }
    touch "$prefix/complete"
fi >&2

echo "$prefix"
