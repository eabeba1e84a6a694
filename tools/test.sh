#!/bin/bash
# Runs the tests of `make test`. It installs what it needs, beginning with make.
set -euo pipefail
cd "$(dirname "$0")/.."

lab/install.sh make
exec make test
