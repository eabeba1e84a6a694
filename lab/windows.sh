#!/bin/bash
# Usage: windows.sh
#
# Install what tests/windows needs unless it is cached, and print the directory of pwsh and condor_config_val.
set -euo pipefail

here=$(dirname "$0")
"$here/install.sh" gcc libc6-dev >&2
prefix=$("$here/conda.sh" powershell=7.6.6 htcondor-utils=25.7.2)
echo "$prefix/bin"
