#!/bin/bash
# Usage: unpack.sh PACKAGE...
#
# Unpack those of these Debian packages that exist, unless they are cached, and print the directory of their programs.
# Installing them would start their daemons on this machine.
set -euo pipefail

directory=${COREPIN_CACHE:-$HOME/.cache/corepin}/unpacked/$(sha256sum <<< "$*" | cut -c 1-12)
mkdir -p "$directory"
cd "$directory"
exec 9> lock
flock 9

if [[ ! -e complete ]]; then
    for package; do
        [[ $(apt-cache madison "$package") ]] || continue
        apt-get -qq download "$package" 2> /dev/null
        dpkg-deb --extract "$package"_*.deb . && rm "$package"_*.deb
    done
    [[ -d usr/bin ]] || { echo "apt knows none of $*. Run apt-get update." >&2; exit 1; }
    touch complete
fi >&2

echo "$directory/usr/bin"
