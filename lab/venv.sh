#!/bin/bash
# Usage: venv.sh PYTHON_VERSION REQUIREMENTS
#
# Make a virtual environment unless it is cached, and print its directory.
set -euo pipefail

here=$(dirname "$0")
cache=${COREPIN_CACHE:-$HOME/.cache/corepin}/venvs
uv_version=0.13.15
uv=$cache/uv-$uv_version/bin/uv
venv=$cache/$1-$(cat "$0" "$2" | sha256sum | cut -c 1-12)

mkdir -p "$cache"
exec 9> "$cache/lock"
flock 9

if [[ ! -x $uv ]]; then
    python3 -c 'import ensurepip' 2> /dev/null || "$here/install.sh" python3-venv
    python3 -m venv "${uv%/bin/uv}"
    "${uv%/uv}/pip" install --quiet "uv==$uv_version"
fi >&2

if [[ ! -e $venv/complete ]]; then
    echo "Installing ${2##*/} for Python $1"
    if command -v micromamba > /dev/null; then
        # An optimised build, unlike those that pyenv makes.
        python=$("$here/conda.sh" "python=$1")/bin/python
    else
        # uv downloads a Python that it cannot find, and it does not see those that pyenv has not activated.
        for bin in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$1".*/bin; do PATH=$bin:$PATH; done
        python=$1
    fi
    "$uv" venv --quiet --clear --no-project --python "$python" "$venv"
    "$uv" pip install --quiet --python "$venv" --requirements "$2"
    touch "$venv/complete"
fi >&2

echo "$venv"
