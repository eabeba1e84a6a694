"""The collection does its main job when it is installed outside the checkout."""

import os
import subprocess
from pathlib import Path

import pytest

from lab import node
from plugins.module_utils import paths

CHECKOUT = Path(__file__).parents[3]


def galaxy(*arguments):
    subprocess.run(["ansible-galaxy", "collection", *arguments], check=True, stdin=subprocess.DEVNULL)


@pytest.fixture
def host(pool, tmp_path, monkeypatch):
    """A node that has lost our files, and a controller without the collection."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(tmp_path / "collections"))
    pool["node2"].run(f"rm -f {node.CONFIG} {paths.WRAPPER} {paths.COMMAND} {paths.POLICY}")
    return pool["node2"]


def test_from_the_tarball_as_an_admin_with_sudo_and_a_home_that_runs_no_programs(pool, host, tmp_path, monkeypatch):
    galaxy("build", CHECKOUT)
    galaxy("install", *tmp_path.glob("*.tar.gz"))
    monkeypatch.setenv("ANSIBLE_REMOTE_USER", "carol")
    monkeypatch.setenv("ANSIBLE_SSH_COMMON_ARGS", f"-o ControlPath={tmp_path}/ssh -o ControlPersist=10s")
    monkeypatch.delenv("ANSIBLE_PIPELINING")
    monkeypatch.setenv("ANSIBLE_REMOTE_TMP", "/dev/shm/carol")
    assert "noexec" in host.run("findmnt --noheadings --output OPTIONS /dev/shm").stdout

    assert f"+COREPIN_WRAPPER = {paths.WRAPPER}" in pool.play(limit=host, check=True, diff=True).output
    assert not host.infra.file(node.CONFIG).exists
    assert str(tmp_path) in pool.play(limit=host, flags=["-vv"]).output
    assert host.infra.file("/dev/shm/carol").user == "carol"
    assert len(pool.probe(on=host).cpus) == 1
    assert pool.play("remove", limit=host).changed["node2"]


@pytest.mark.test_all("older releases of ours and of Ansible")
def test_from_a_git_url_on_the_oldest_ansible(pool, host, tmp_path, monkeypatch):
    oldest = subprocess.check_output([CHECKOUT / "lab/venv.sh", "3.11", CHECKOUT / "requirements-oldest.txt"])
    monkeypatch.setenv("PATH", f"{oldest.decode().strip()}/bin", prepend=os.pathsep)
    assert b"core 2.16" in subprocess.check_output(["ansible-playbook", "--version"], stdin=subprocess.DEVNULL)
    galaxy("install", f"git+file://{CHECKOUT}")

    assert str(tmp_path) in pool.play(limit=host, flags=["-vv"]).output
    assert len(pool.probe(on=host).cpus) == 1
