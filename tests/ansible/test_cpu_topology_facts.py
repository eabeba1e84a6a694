"""The module, and the role around it, on localhost. The Molecule scenarios cover an install that succeeds."""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.machines import BUILT

MODULE = "corepin.htcondor.cpu_topology_facts"
MACHINE = BUILT["restricted"]
NO_HWLOC = {"PATH": "/missing"}


@pytest.fixture
def sysroot(tmp_path):
    return str(MACHINE.write(tmp_path / "root"))


@pytest.fixture
def play(tmp_path):
    def play(*tasks, check=False):
        """Returns the output, and the facts unless the play failed."""
        show = {"debug": {"msg": "facts:{{ ansible_facts.cpu_topology | to_json | b64encode }}"}}
        variables = {"ansible_python_interpreter": sys.executable, "ansible_become": False}
        path = tmp_path / "play.json"
        book = [{"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": [*tasks, show]}]
        path.write_text(json.dumps(book))
        command = ["ansible-playbook", "-vvv", str(path), *(["--check"] if check else [])]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        shown = re.search(r'"facts:(\S+)"', done.stdout)
        return done.stdout, shown and json.loads(base64.b64decode(shown[1]))

    return play


@pytest.fixture
def role(play, sysroot):
    def role(environment=None, check=False, manager="unknown", **variables):
        # With no package manager an install fails, and cannot touch this machine.
        unknown = {"set_fact": {"pkg_mgr": manager, "cacheable": True}}
        task = {
            "import_role": {"name": "corepin.htcondor.topology"},
            "vars": {"topology_sysroot": sysroot, **variables},
            "environment": environment or {},
        }
        return play(unknown, task, check=check)

    return role


def expected(source):
    return {**MACHINE.topology.to_facts(), "source": source}


def remote_calls(output):
    return output.count("Using module file")


@pytest.mark.parametrize("source", ["hwloc", "sysfs"])
def test_module_in_check_mode(play, sysroot, source):
    output, facts = play({MODULE: {"source": source, "sysroot": sysroot}}, check=True)
    assert facts == expected(source), output
    assert "changed=0" in output


def test_module_reads_this_machine_by_default(play):
    output, facts = play({MODULE: {}})
    assert facts, output
    assert facts["logical_cpus"] == os.cpu_count()
    assert os.sched_getaffinity(0) <= set(facts["allowed_cpus"])


def test_module_documents_every_fact():
    docs = json.loads(subprocess.check_output(["ansible-doc", "--json", MODULE], stdin=subprocess.DEVNULL))
    documented = docs[MODULE]["return"]["ansible_facts"]["contains"]["cpu_topology"]["contains"]
    assert documented.keys() == expected("sysfs").keys() | {"numa_huge_pages_mb"}  # only where there are any


def test_role_makes_one_call_where_hwloc_is_installed(role):
    output, facts = role()
    assert (facts, remote_calls(output)) == (expected("hwloc"), 1), output


@pytest.mark.parametrize("variables", [{"topology_install_hwloc": "no"}, {"topology_source": "sysfs"}], ids=str)
def test_role_can_leave_a_node_alone(role, variables):
    output, facts = role(NO_HWLOC, **variables)
    assert (facts, remote_calls(output)) == (expected("sysfs"), 1), output


def test_role_previews_the_install(role):
    output, facts = role(NO_HWLOC, check=True, topology_source="hwloc")
    assert (facts, remote_calls(output)) == (expected("sysfs"), 1), output
    assert "hwloc would be installed" in output
    assert "changed=1" in output


def test_role_goes_on_when_the_install_fails(role):
    output, facts = role(NO_HWLOC)
    assert facts == expected("sysfs"), output
    assert "The topology comes from sysfs instead" in output


@pytest.mark.parametrize(
    ("install", "message"), [(True, "hwloc could not be installed"), (False, "hwloc is not installed")]
)
def test_role_fails_where_only_hwloc_will_do(role, install, message):
    output, facts = role(NO_HWLOC, topology_source="hwloc", topology_install_hwloc=install)
    assert facts is None
    assert message in output


def test_on_enterprise_linux_hwloc_comes_from_the_dnf_command(role, tmp_path):
    (tmp_path / "dnf").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/called\n')
    (tmp_path / "dnf").chmod(0o755)
    role({"PATH": str(tmp_path)}, manager="dnf")

    assert (tmp_path / "called").read_text() == "--assumeyes install hwloc\n"


@pytest.mark.micromamba
def test_a_default_python_that_is_too_old_gives_way_to_a_newer_one(role):
    old = subprocess.check_output([Path(__file__).parents[2] / "lab/conda.sh", "python=3.6"], text=True).strip()
    output, facts = role(ansible_python_interpreter=f"{old}/bin/python")

    assert facts == expected("hwloc"), output
