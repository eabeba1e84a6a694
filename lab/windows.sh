#!/bin/bash
# Usage: windows.sh
#
# Install what tests/windows needs unless it is cached, and print the directory of pwsh and condor_config_val.
set -euo pipefail

packages=(powershell=7.6.6 htcondor-utils=25.7.2)

cache=${COREPIN_CACHE:-$HOME/.cache/corepin}/windows
tools=$cache/$(sha256sum <<< "${packages[*]}" | cut -c 1-12)

mkdir -p "$cache"
exec 9> "$cache/lock"
flock 9

"$(dirname "$0")/install.sh" gcc libc6-dev >&2

if [[ ! -e $tools/complete ]]; then
    echo "Installing ${packages[*]}"
    rm -rf "$tools"
    micromamba create --quiet --yes --prefix "$tools" --override-channels --channel conda-forge "${packages[@]}"
    touch "$tools/complete"
fi >&2

echo "$tools/bin"
