"""The playbooks' Windows path through Ansible itself, with no other collection. Each module takes seconds to start."""

import json
import re
import subprocess
import sys

import pytest

from tests.windows.node import STAND_INS

pytestmark = pytest.mark.test_all("Windows")


def play(node, playbook, hosts, *flags):
    inventory = node.directory / "hosts.json"
    variables = {"ansible_pwsh_interpreter": node.pwsh, "ansible_python_interpreter": sys.executable}
    inventory.write_text(json.dumps({"htcondor_execute": {"hosts": hosts, "vars": variables}}))
    return subprocess.run(
        ["ansible-playbook", "--inventory", inventory, f"corepin.htcondor.{playbook}", *flags],
        env={
            **node.environment,
            "ANSIBLE_CONNECTION_PLUGINS": str(STAND_INS / "connection_plugins"),
            "ANSIBLE_BECOME_EXE": "false",  # a task that asks for sudo fails
            "ANSIBLE_BECOME_ALLOW_SAME_USER": "true",
            "ANSIBLE_NOCOLOR": "true",
        },
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


def recap(output):
    found = re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+) .* failed=(\d+)", output, re.MULTILINE)
    return {host: {"changed": int(changed), "failed": int(failed)} for host, changed, failed in found}


def test_site_in_a_mixed_inventory(node):
    hosts = {
        "windows": {"ansible_connection": "winrm", "execute_node_oversubscription": "2", "defrag_state": "absent"},
        # Its refusal comes from the Linux module, before that reads anything of this machine's HTCondor.
        "linux": {"ansible_connection": "local", "ansible_become": False, "execute_node_slots": "many"},
    }
    output = play(node, "site", hosts, "--diff")
    assert recap(output) == {"windows": {"changed": 1, "failed": 0}, "linux": {"changed": 0, "failed": 1}}, output
    assert "execute_node_slots = 'many'" in output
    assert "+ASSIGN_CPU_AFFINITY = True" in output
    assert re.search(r"windows: The startd needs a restart to change: slot CPUs 16 -> 32", output)
    assert [node.value(knob) for knob in ("NUM_CPUS", "CpuSockets", "CpuThreadsPerCore")] == ["32", "2", "2"]
    assert node.value("CorepinConfig") in (node.root / "digest").read_text()
