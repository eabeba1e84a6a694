"""What a starter is told about the site's own wrapper, and what the plan makes of the same file."""

import subprocess

import pytest

from lab.mock_node import install
from plugins.module_utils.condor.site_wrapper import pins_by_itself
from plugins.plugin_utils import programs


@pytest.fixture
def told(public_dir):
    (public_dir / "corepin").mkdir()
    script = install(public_dir / "corepin/site-wrapper", programs.site_wrapper_test())
    return lambda path: subprocess.check_output([script, *str(path).split()], text=True)


@pytest.mark.parametrize(
    ("line", "pins"),
    [
        ('exec "$@"', False),
        ('exec taskset -c 15 "$@"', True),
        ('  exec /usr/bin/numactl -N 1 "$@"  # by slot', True),
        ('exec "$@"  # once through taskset', False),
        ('exec numactl --membind="$COREPIN_NUMA_NODES" "$@"', False),
    ],
)
def test_ours_runs_before_the_sites_unless_that_pins_jobs_by_itself(told, public_dir, line, pins):
    theirs = install(public_dir / "it's theirs", f"#!/bin/sh\n{line}\n")

    assert pins_by_itself(theirs) == pins
    assert (told(theirs) == f"COREPIN_SITE_WRAPPER = {theirs}\nCOREPIN_MAY_WRAP = true\n") != pins


def test_one_that_cannot_be_run_is_left_to_htcondor(told, public_dir):
    (public_dir / "plain").touch()

    assert not any("MAY_WRAP" in told(public_dir / name) for name in ("plain", "missing", "corepin"))


def test_a_starter_that_reads_our_file_again_keeps_the_sites_wrapper(told, public_dir):
    assert told(public_dir / "corepin-wrapper") == "COREPIN_MAY_WRAP = true\n"
