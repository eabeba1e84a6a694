#!/bin/bash
# Usage: check_tarball.sh TARBALL
#
# Install the collection as a user would, and check what arrives.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

shipped='CHANGELOG.md|CONTRIBUTING.md|FILES.json|LICENSE|MANIFEST.json|README.md|changelogs|docs|examples|meta|playbooks|plugins|roles'
tar -tf "$1" > "$scratch/files"
if grep -vE "^($shipped)(/|$)" "$scratch/files" || grep -E '/\.|__pycache__|~$' "$scratch/files"; then
    echo "These do not belong in the tarball." >&2
    exit 1
fi

export ANSIBLE_COLLECTIONS_PATH=$scratch
ansible-galaxy collection install "$1" < /dev/null > /dev/null
cd "$scratch/ansible_collections/corepin/htcondor"
antsibull-changelog lint
antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck . < /dev/null
echo "The tarball and its documentation are clean."
