"""Facts, the refusal and the node's programs, on the system's own Python and systemd."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from lab import playbook
from lab.host import Host
from plugins.module_utils import paths
from plugins.module_utils.policy import Policy
from plugins.plugin_utils import programs


@pytest.fixture
def host():
    bare = Host("bare", Path(os.environ["LAB_DIR"]), patience=90)
    yield bare
    ours = (paths.COMMAND, paths.WRAPPER, paths.SETTINGS, paths.SOCKET_UNIT, paths.SERVICE_UNIT)
    bare.run(f"systemctl stop corepin.socket corepin.service; rm -rf {' '.join(ours)}; systemctl daemon-reload")


def test_hwloc_and_sysfs_agree():
    def facts(source):
        command = ["ansible", "bare", "-m", "corepin.htcondor.cpu_topology_facts", "-a", f"source={source}"]
        environment = {**os.environ, "ANSIBLE_CONFIG": "", "ANSIBLE_FORCE_COLOR": "false"}
        output = subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL, text=True)
        return json.loads(output.partition("=>")[2])["ansible_facts"]["cpu_topology"]

    assert facts("auto") == {**facts("sysfs"), "source": "hwloc"}


def test_the_main_playbook_says_that_htcondor_is_missing(host):
    result = playbook.play("site", {}, limit=None, check=False, diff=False, timeout=300)

    assert result.rc
    assert "HTCondor is not installed" in result.output
    assert not host.infra.file(paths.COMMAND).exists


def test_the_service_and_the_wrapper_run(host):
    host.write(paths.COMMAND, programs.command("/usr/bin/python3"), mode="755")
    host.write(paths.WRAPPER, programs.wrapper("/usr/bin/python3", paths.SOCKET), mode="755")
    host.write(paths.POLICY, Policy().dumps())
    for unit in (paths.SOCKET_UNIT, paths.SERVICE_UNIT):
        host.write(unit, (programs.FILES / Path(unit).name).read_text())
    host.run("systemctl start corepin.socket")

    assert "No jobs." in host.run("corepin status", user="alice").stdout
    assert host.run(f"{paths.WRAPPER} /bin/echo ran", user="alice").stdout == "ran\n"
    assert not host.run("journalctl --quiet -t corepin-wrapper").stdout
