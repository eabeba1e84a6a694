"""The choice of a source, and sources that fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from plugins.module_utils.topology import hwloc
from plugins.module_utils.topology.model import Gpu, TopologyError
from plugins.module_utils.topology.sources import discover
from tests.machines import CPU_DIR, Machine, write_files

XML_V3 = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="3.0">
  <object type="Machine" os_index="0" cpuset="0x00000003" id="obj1">
    <object type="Package" os_index="0" cpuset="0x00000003" id="obj2">
      <object type="NUMANode" os_index="0" cpuset="0x00000003" id="obj3" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x00000003" id="obj4">
        <object type="PU" os_index="0" cpuset="0x00000001" id="obj5"/>
        <object type="PU" os_index="1" cpuset="0x00000002" id="obj6"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[00-05]">
        <object type="PCIDev" pci_busid="0000:05:00.0" pci_type="0302 [10de:20b5] [10de:1533] a1 00"/>
      </object>
    </object>
  </object>
</topology>"""


@pytest.fixture
def root(tmp_path):
    return str(Machine().write(tmp_path / "root"))


@pytest.fixture
def fake_lstopo(tmp_path, monkeypatch):
    """Empties the PATH, and gives a way to put a script there."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(script, interpreter="/bin/sh"):
        path = tmp_path / "lstopo-no-graphics"
        path.write_text(f"#!{interpreter}\nPATH=/usr/bin:/bin\n{script}\n")
        path.chmod(0o755)

    return install


def test_auto_takes_sysfs_without_hwloc(fake_lstopo, root):
    assert discover("auto", root).source == "sysfs"


def test_auto_takes_hwloc_where_it_is_installed(fake_lstopo, root):
    fake_lstopo(f"echo '{XML_V3}'")
    topology = discover("auto", root)
    assert (topology.source, topology.cores, topology.memory_mb) == ("hwloc", ({0, 1},), {0: 1024})
    assert topology.gpus == (Gpu("0000:05:00.0", frozenset({0, 1})),)


def test_sysfs_never_runs_hwloc(fake_lstopo, root):
    fake_lstopo("exit 1")
    assert discover("sysfs", root).source == "sysfs"


def test_missing_hwloc(fake_lstopo, root):
    with pytest.raises(TopologyError, match="hwloc is not installed"):
        discover("hwloc", root)


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'libhwloc.so.15: no such file' >&2; exit 127", "failed with status 127: libhwloc.so.15"),
        ("true", "did not print a topology"),
        (f"echo '{XML_V3[:400]}'", "did not print a topology"),
        (f"echo '{XML_V3.replace('cpuset', 'set')}'", "did not print a topology"),
        (f"echo '{XML_V3.replace('3.0', '4.0')}'", "only versions 2 and 3"),
        ("echo '<topology version=\"2.0\"/>'", "finds no online CPU"),
    ],
    ids=["fails", "silent", "cut short", "no sets", "future version", "empty"],
)
def test_broken_hwloc_is_not_replaced_by_sysfs(fake_lstopo, root, script, message):
    fake_lstopo(script)
    with pytest.raises(TopologyError, match=message):
        discover("auto", root)


def test_hwloc_that_cannot_start(fake_lstopo, root):
    fake_lstopo("", interpreter="/missing")
    with pytest.raises(TopologyError, match=r"cannot run .*lstopo"):
        discover("auto", root)


def test_hwloc_that_hangs(fake_lstopo, root):
    fake_lstopo("exec sleep 600")
    with pytest.raises(TopologyError, match=r"did not answer within 0\.1 s"):
        discover("auto", root, timeout=0.1)


def test_sysfs_that_hangs(root):
    online = Path(root, CPU_DIR, "online")
    online.unlink()
    os.mkfifo(online)
    with pytest.raises(TopologyError, match=r"sysfs, reading .*, did not answer within 0\.1 s"):
        discover("sysfs", root, timeout=0.1)
    online.write_text("0")  # releases the reader


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("online", "many", "cannot make sense of .*cpu/online"),
        ("cpu1/topology/core_cpus", "zz", "cannot make sense of .*cpu1/topology/core_cpus"),
        ("cpu1/topology/core_cpus", "23", "finds cores that overlap"),
    ],
)
def test_broken_sysfs(root, name, value, message):
    write_files(Path(root, CPU_DIR), {name: value})
    with pytest.raises(TopologyError, match=message):
        discover("sysfs", root)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source": "lscpu"}, "'lscpu' is not one of auto, hwloc, sysfs"),
        ({"sysroot": "/missing"}, "'/missing' is not a directory"),
        ({"timeout": 0}, "positive number of seconds"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(TopologyError, match=message):
        discover(**arguments)


@pytest.mark.skipif(not hwloc.find_lstopo(), reason="hwloc is not installed")
@pytest.mark.parametrize(
    ("name", "value"),
    [("HWLOC_SYNTHETIC", "pack:3 core:1 pu:1"), ("HWLOC_FSROOT", "/"), ("HWLOC_USE_NUMA_DISTANCES", "0")],
)
def test_the_callers_hwloc_variables_are_ignored(tmp_path, monkeypatch, name, value):
    root = str(Machine(sockets=2).write(tmp_path))
    before = discover("hwloc", root)
    monkeypatch.setenv(name, value)
    assert discover("hwloc", root) == before


def test_sysfs_imports_stay_light():
    script = "import sys, plugins.module_utils.topology.sysfs; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=Path(__file__).parents[3], text=True)
    assert {"subprocess", "xml"}.isdisjoint(loaded.split())
