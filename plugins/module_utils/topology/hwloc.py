"""Reads the topology from hwloc's lstopo, in XML version 2 or 3."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .assemble import assemble
from .files import Files, parse_mask
from .model import Cpus, Gpu, Topology, TopologyError
from .numa import Numa, node_ids, read_numa
from .pci import is_gpu


def find_lstopo() -> str | None:
    """Returns the path of lstopo, or None if hwloc is not installed."""
    return shutil.which("lstopo-no-graphics") or shutil.which("lstopo")


def read(sysroot: str = "/", timeout: float = 30) -> Topology:
    """Returns the topology that lstopo finds below the sysroot, or raises `TopologyError`."""
    lstopo = find_lstopo()
    if not lstopo:
        raise TopologyError("hwloc is not installed: neither lstopo-no-graphics nor lstopo is on the PATH")
    xml = _run(lstopo, sysroot, timeout)
    try:
        return _parse(ElementTree.fromstring(xml), Files(sysroot))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise TopologyError(f"{lstopo} did not print a topology in hwloc's XML: {error}") from error


def _run(lstopo: str, sysroot: str, timeout: float) -> bytes:
    """Runs lstopo and returns the XML that it prints."""
    # The caller's HWLOC_XMLFILE, HWLOC_SYNTHETIC and the like would describe some other machine.
    env = {name: value for name, value in os.environ.items() if not name.startswith(("HWLOC_", "LSTOPO_"))}
    # Only the Linux back end is used, since the other back ends would visit each CPU and wake GPU drivers.
    env.update(HWLOC_FSROOT=sysroot, HWLOC_COMPONENTS="linux,stop")
    command = [lstopo, "--disallowed", "--of", "xml", "-"]
    try:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout)
    except subprocess.TimeoutExpired as error:
        raise TopologyError(f"{lstopo} did not answer within {timeout:g} s") from error
    except OSError as error:
        raise TopologyError(f"cannot run {lstopo}: {error.strerror}") from error
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())[:300] or "no message"
        raise TopologyError(f"{lstopo}, reading {sysroot}, failed with status {done.returncode}: {complaint}")
    return done.stdout


def _parse(root: Element, files: Files) -> Topology:
    """Returns the topology that the root of lstopo's XML describes."""
    if root.tag != "topology" or root.get("version", "").partition(".")[0] not in ("2", "3"):
        raise ValueError("only versions 2 and 3 are understood")
    online = frozenset(int(pu.attrib["os_index"]) for pu in _objects(root, "PU"))
    return assemble(
        files,
        source="hwloc",
        online=online,
        sockets=map(_cpus, _objects(root, "Package")),
        cores=map(_cpus, _objects(root, "Core")),
        l3s=map(_cpus, _objects(root, "L3Cache")),
        numa=_numa(root, files, online),
        gpus=_gpus(root, online),
    )


def _objects(root: Element, kind: str) -> list[Element]:
    """Returns all of hwloc's objects of this type, at any depth."""
    return root.findall(f".//object[@type='{kind}']")


def _cpus(element: Element) -> Cpus:
    return parse_mask(element.attrib["cpuset"])


def _numa(root: Element, files: Files, online: Cpus) -> Numa:
    """Returns the NUMA nodes from the XML or, where the XML cannot be trusted, from the kernel's files.

    hwloc attributes nearby CPUs to a NUMA node that has none, and it hides some NUMA nodes.
    """
    nodes = {int(node.attrib["os_index"]): node for node in _objects(root, "NUMANode")}
    cpus = {index: _cpus(node) for index, node in nodes.items()}
    nodes_overlap = sum(map(len, cpus.values())) > len(frozenset().union(*cpus.values()))
    if nodes_overlap or not nodes.keys() >= set(node_ids(files)):
        return read_numa(files, online)
    return Numa(
        cpus, {index: int(node.get("local_memory", 0)) >> 20 for index, node in nodes.items()}, _distances(root)
    )


def _distances(root: Element) -> dict[int, dict[int, int]]:
    """Returns the distance from each NUMA node to every NUMA node."""

    def numbers(tag: str) -> list[int]:
        chunks = root.findall(f"distances2[@name='NUMALatency']/{tag}")
        return [int(word) for chunk in chunks for word in (chunk.text or "").split()]

    ids, values = numbers("indexes"), numbers("u64values")
    return {node: dict(zip(ids, values[row * len(ids) :])) for row, node in enumerate(ids)}


def _gpus(parent: Element, local: Cpus) -> Iterator[Gpu]:
    """Yields the GPUs below `parent`. A GPU is local to the CPUs of its nearest ancestor that has a cpuset."""
    for child in parent.iterfind("object"):
        codes = re.match(r"(\w+) \[(\w+):(\w+)\]", child.get("pci_type", ""))
        if codes and is_gpu(*(int(code, 16) for code in codes.groups())):
            yield Gpu(child.attrib["pci_busid"], local)
        yield from _gpus(child, _cpus(child) if "cpuset" in child.attrib else local)
