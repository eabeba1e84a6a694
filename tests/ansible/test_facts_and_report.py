"""The playbooks `facts` and `report` on made-up machines without HTCondor. Real jobs are in the default scenario."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.machines import BUILT

EXAMPLE = Path(__file__).parents[2] / "examples" / "inventory"
# What the unreachable node says. Ansible or a browser might make more of it.
BANNER = "{% {{ 6 * 7 }} </script>"


@pytest.fixture
def site(tmp_path):
    """A copy of the example inventory, where node1 cannot be reached."""
    site = shutil.copytree(EXAMPLE, tmp_path / "site")
    ssh = tmp_path / "ssh"
    ssh.write_text(f"#!/bin/sh\necho '{BANNER}' >&2\nexit 255\n")
    ssh.chmod(0o755)
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, "ansible_become": False}
    hosts = {
        "node1": {"ansible_ssh_executable": str(ssh), "ansible_become": True},
        "node2": {**local, "topology_sysroot": str(BUILT["two-socket"].write(tmp_path / "two"))},
        "node3": {**local, "topology_sysroot": str(BUILT["desktop"].write(tmp_path / "one"))},
    }
    (site / "host_vars").mkdir()
    for host, variables in hosts.items():
        (site / "host_vars" / f"{host}.json").write_text(json.dumps({**variables, "topology_source": "sysfs"}))
    return site


def run(site, *command):
    environment = {**os.environ, "ANSIBLE_PIPELINING": "true"}
    return subprocess.run(command, cwd=site, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_facts_give_groups_and_exports_and_fill_the_examples_cache(site):
    then = {"hosts": "cpu_2s_2n_16c_32t", "gather_facts": False, "tasks": [{"debug": {"msg": "{{ group_names }}"}}]}
    (site / "plays").mkdir()
    (site / "plays/mine.json").write_text(json.dumps([{"import_playbook": "corepin.htcondor.facts"}, then]))
    done = run(site, "ansible-playbook", "plays/mine.json")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "ok: [node2]" in done.stdout.partition("PLAY [cpu_2s_2n_16c_32t]")[2]
    assert "changed=1" not in done.stdout
    nodes = json.loads((site / "corepin-facts.json").read_text())["nodes"]
    assert nodes["node2"]["cpu_topology"] == {**BUILT["two-socket"].topology.to_facts(), "source": "sysfs"}
    rows = list(csv.DictReader((site / "corepin-facts.csv").read_text().splitlines()))
    assert [row["shape"] or row["status"] for row in rows] == ["unreachable", "2s_2n_16c_32t", "1s_1n_4c_8t"]
    assert BANNER in rows[0]["error"]

    inventory = json.loads(run(site, "ansible-inventory", "--list").stdout)
    assert {name: group["hosts"] for name, group in inventory.items() if "hosts" in group} == {
        "htcondor_execute": ["node1", "node2", "node3"],
        "hyperthreaded": ["node2", "node3"],
        "cpu_1s_1n_4c_8t": ["node3"],
        **{name: ["node2"] for name in ("cpu_2s_2n_16c_32t", "numa", "gpu")},
    }
    assert inventory["_meta"]["hostvars"]["node2"]["execute_node_confine"] == "numa_node"


def test_the_report_is_written_though_nodes_are_unreachable_or_refuse(site):
    variables = ["-e", "corepin_hosts=node1,node2 execute_node_affinity=tight corepin_output_dir=new/place"]
    done = run(site, "ansible-playbook", "corepin.htcondor.report", *variables)

    assert done.returncode == 0, done.stdout + done.stderr
    data = json.loads((site / "new/place/corepin-report.json").read_text())
    down, refusing = data["findings"]
    assert (down["node"], down["kind"], refusing["node"], refusing["kind"]) == (
        "node1",
        "unreachable",
        "node2",
        "refused",
    )
    assert BANNER in down["message"]
    assert "execute_node_affinity = 'tight'" in refusing["message"]
    assert data["summary"]["logical_cpus"] == 32
    assert "{{ 6 * 7 }} \\u003c/script>" in (site / "new/place/corepin-report.html").read_text()


def test_with_no_node_reachable_the_report_is_written_before_the_run_fails(site):
    done = run(site, "ansible-playbook", "corepin.htcondor.report", "-l", "node1", "-e", "corepin_fail_on_drift=yes")

    assert done.returncode == 2, done.stdout + done.stderr
    assert BANNER in done.stdout.partition("TASK [Fail where there is drift]")[2]
    assert json.loads((site / "corepin-report.json").read_text())["summary"]["nodes_with_drift"] == 1


@pytest.mark.parametrize("playbook", ["site", "facts", "report"])
def test_a_run_without_execute_nodes_fails(site, playbook):
    done = run(site, "ansible-playbook", f"corepin.htcondor.{playbook}", "-e", "corepin_hosts=workers")

    assert done.returncode
    assert "No host matches workers" in done.stdout
