#!/bin/bash
# Usage: install.sh PACKAGE...
#
# Install those of the named Debian packages that are missing.
set -euo pipefail

as_root() { if ((EUID)); then sudo "$@"; else "$@"; fi; }

missing=()
for package; do
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] \
        || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}"
as_root apt-get -qq update || echo "Some package lists are out of date; trying those that are there." >&2
as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" > /dev/null
