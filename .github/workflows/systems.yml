---
# All tests, and what they cannot run without the internet: other distributions, HTCondor's own packages and ansible-test.
name: Systems

"on":
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep the runner's AppArmor profile for PAM away from the containers' PAM
        run: "[ ! -e /etc/apparmor.d/unix-chkpwd ] || sudo apparmor_parser --remove /etc/apparmor.d/unix-chkpwd"
      - run: make test-all

  molecule:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        image: [almalinux-8, almalinux-9, almalinux-10, ubuntu-22.04, ubuntu-24.04]
        htcondor: ["24.0", "25.0"]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the upgrade is tested from an earlier commit
      - name: Keep the runner's AppArmor profile for PAM away from the containers' PAM
        run: "[ ! -e /etc/apparmor.d/unix-chkpwd ] || sudo apparmor_parser --remove /etc/apparmor.d/unix-chkpwd"
      - name: Pin real jobs
        run: make test-default test-rollout
        env:
          IMAGE: ${{ matrix.image }}
          HTCONDOR: ${{ matrix.htcondor }}
          # The other tests count on two CPUs and on masks.
          PYTEST_ADDOPTS: -k "(test_pinning and not wiped) or test_remove or tarball"

  sanity:
    runs-on: ubuntu-24.04
    defaults:
      run:
        working-directory: ansible_collections/corepin/htcondor
    steps:
      - uses: actions/checkout@v4
        with:
          path: ansible_collections/corepin/htcondor
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: pip install --constraint requirements.txt ansible-core
      # ruff takes the place of pylint, whose rules for modules forbid what the node's programs must do.
      - run: ansible-test sanity --docker --skip-test pylint plugins/ meta/
