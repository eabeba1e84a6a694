#!/bin/bash
# Usage: release.sh REPOSITORY DIRECTORY
#
# Build the tarball for Galaxy from the files that git tracks, check it as Galaxy will, and leave it in DIRECTORY.
set -euo pipefail

repository=${1%/}
if [[ ! $repository =~ ^https://[A-Za-z0-9./_~-]+$ ]]; then
    echo "Galaxy needs the project's public address: make release REPOSITORY=https://HOST/PATH" >&2
    exit 2
fi
mkdir -p "$2"
directory=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/source"
git ls-files -z | xargs -0 cp --parents --target-directory "$scratch/source"
cd "$scratch"
sed -i "s|^repository: .*|repository: $repository|" source/galaxy.yml
ansible-galaxy collection build source < /dev/null > /dev/null
tarball=$(realpath ./*.tar.gz)

shipped='CHANGELOG.md|CONTRIBUTING.md|FILES.json|LICENSE|MANIFEST.json|README.md|changelogs|docs|examples|meta|monitoring|playbooks|plugins|roles'
tar -tf "$tarball" > files
if grep -vE "^($shipped)(/|$)" files || grep -E '/\.|__pycache__|~$' files; then
    echo "These do not belong in the tarball." >&2
    exit 1
fi

# `make ansible-lint` is stricter than the importer's run of it.
export GALAXY_IMPORTER_RUN_ANSIBLE_LINT=false GALAXY_IMPORTER_LOG_LEVEL_MAIN=WARNING
python -m galaxy_importer.main "$tarball" < /dev/null | tee complaints
[[ ! -s complaints ]]

export ANSIBLE_COLLECTIONS_PATH=$scratch
ansible-galaxy collection install "$tarball" < /dev/null > /dev/null
cd ansible_collections/corepin/htcondor
antsibull-changelog lint
antsibull-docs lint-collection-docs --plugin-docs --skip-rstcheck . < /dev/null

cp "$tarball" "$directory"
echo "Galaxy's importer accepts $directory/${tarball##*/}, and its documentation is clean."
