"""The collection does its main job when it is installed outside the checkout, and on the oldest ansible-core."""

import os
import subprocess
from pathlib import Path

import pytest

from lab import node
from plugins.module_utils import paths

CHECKOUT = Path(__file__).parents[3]


def galaxy(*arguments):
    subprocess.run(["ansible-galaxy", "collection", *arguments], check=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_install_and_pin(pool, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANSIBLE_COLLECTIONS_PATH", str(tmp_path / "collections"))
    if source == "tarball":
        galaxy("build", CHECKOUT)
        galaxy("install", *tmp_path.glob("*.tar.gz"))
    else:
        oldest = subprocess.check_output([CHECKOUT / "lab/venv.sh", "3.11", CHECKOUT / "requirements-oldest.txt"])
        monkeypatch.setenv("PATH", f"{oldest.decode().strip()}/bin", prepend=os.pathsep)
        assert b"core 2.16" in subprocess.check_output(["ansible-playbook", "--version"], stdin=subprocess.DEVNULL)
        galaxy("install", f"git+file://{CHECKOUT}")
    host = pool["node2"]
    host.run(f"rm -f {node.CONFIG} {paths.WRAPPER} {paths.COMMAND} {paths.POLICY}")

    preview = pool.play(limit=host, check=True, diff=True) if source == "tarball" else None
    assert not preview or f"+USER_JOB_WRAPPER = {paths.WRAPPER}" in preview.output
    assert not host.infra.file(node.CONFIG).exists
    assert str(tmp_path) in pool.play(limit=host).output
    assert len(pool.probe(on=host).cpus) == 1
