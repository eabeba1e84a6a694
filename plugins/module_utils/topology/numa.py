"""NUMA nodes as the kernel shows them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .files import NODE_DIR, Files
from .model import Cpus


class Numa(NamedTuple):
    """By node id, nodes without CPUs included."""

    cpus: Mapping[int, Cpus]
    memory_mb: Mapping[int, int]
    distances: Mapping[int, Mapping[int, int]]


def node_ids(files: Files) -> list[int]:
    return files.numbered(NODE_DIR, "node")


def read_numa(files: Files, online: Cpus) -> Numa:
    ids = node_ids(files)
    if not ids:
        return Numa({0: online}, {0: _memory_mb(files, "proc/meminfo")}, {})
    cpus = {}
    for node in ids:
        at = f"{NODE_DIR}/node{node}"
        cpus[node] = online.intersection(files.cpus(f"{at}/cpumap", f"{at}/cpulist") or ())
        online -= cpus[node]  # emulated nodes all claim the same CPUs
    return Numa(cpus, {node: _memory_mb(files, f"{NODE_DIR}/node{node}/meminfo") for node in ids}, _matrix(files, ids))


def huge_pages_mb(files: Files) -> dict[int, int]:
    """The pools of huge pages, for the nodes that have any."""
    pools = {node: _pools_kb(files, f"{NODE_DIR}/node{node}") for node in node_ids(files)}
    sizes = pools or {0: _number(files, "proc/meminfo", "Hugetlb")}
    return {node: size // 1024 for node, size in sizes.items() if size >= 1024}


def _pools_kb(files: Files, at: str) -> int:
    """Each page size has a folder. A copy of /sys may lack those, and meminfo then tells of the default size."""
    pools = [
        int(size[1]) * (files.read(f"{at}/hugepages/{name}/nr_hugepages", int) or 0)
        for name in files.entries(f"{at}/hugepages")
        if (size := re.fullmatch(r"hugepages-([0-9]+)kB", name))
    ]
    if pools:
        return sum(pools)
    return _number(files, f"{at}/meminfo", "HugePages_Total") * _number(files, "proc/meminfo", "Hugepagesize")


def _memory_mb(files: Files, meminfo: str) -> int:
    return _number(files, meminfo, "MemTotal") // 1024


def _number(files: Files, meminfo: str, name: str) -> int:
    match = re.search(rf"{name}:\s*([0-9]+)", files.text(meminfo))
    return int(match[1]) if match else 0


def _matrix(files: Files, ids: Sequence[int]) -> dict[int, dict[int, int]]:
    """A row of distances has one column for each online node, in the order of their ids."""
    rows = [files.read(f"{NODE_DIR}/node{node}/distance", lambda text: [*map(int, text.split())]) or [] for node in ids]
    if any(len(row) != len(ids) for row in rows):
        return {}
    return {node: dict(zip(ids, row)) for node, row in zip(ids, rows)}
