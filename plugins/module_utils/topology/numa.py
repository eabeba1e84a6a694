"""Reads the NUMA nodes from the kernel's files."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .files import NODE_DIR, Files
from .model import Cpus


class Numa(NamedTuple):
    """Holds the CPUs, the memory and the distances of each NUMA node by its id, including nodes without CPUs."""

    cpus: Mapping[int, Cpus]
    memory_mb: Mapping[int, int]
    distances: Mapping[int, Mapping[int, int]]


def node_ids(files: Files) -> list[int]:
    return files.numbered(NODE_DIR, "node")


def read_numa(files: Files, online: Cpus) -> Numa:
    """Returns the machine's NUMA nodes. A kernel without NUMA support counts as one node that has everything."""
    ids = node_ids(files)
    if not ids:
        return Numa({0: online}, {0: _memory_mb(files, "proc/meminfo")}, {})
    cpus = {}
    for node in ids:
        at = f"{NODE_DIR}/node{node}"
        cpus[node] = online.intersection(files.cpus(f"{at}/cpumap", f"{at}/cpulist") or ())
        online -= cpus[node]  # Emulated NUMA nodes all list the same CPUs, so the first node gets them.
    return Numa(
        cpus, {node: _memory_mb(files, f"{NODE_DIR}/node{node}/meminfo") for node in ids}, _distances(files, ids)
    )


def huge_pages_mb(files: Files) -> dict[int, int]:
    """Returns the memory that is set aside as huge pages, for each NUMA node that has any."""
    pools = {node: _huge_pages_kb(files, f"{NODE_DIR}/node{node}") for node in node_ids(files)}
    sizes = pools or {0: _meminfo_value(files, "proc/meminfo", "Hugetlb")}
    return {node: size // 1024 for node, size in sizes.items() if size >= 1024}


def _huge_pages_kb(files: Files, at: str) -> int:
    """Returns the kilobytes of huge pages in the NUMA node whose directory is `at`.

    Each page size has a directory. A copy of /sys may lack those, and then meminfo gives the pages of the default size.
    """
    pools = [
        int(size[1]) * (files.read(f"{at}/hugepages/{name}/nr_hugepages", int) or 0)
        for name in files.entries(f"{at}/hugepages")
        if (size := re.fullmatch(r"hugepages-([0-9]+)kB", name))
    ]
    if pools:
        return sum(pools)
    return _meminfo_value(files, f"{at}/meminfo", "HugePages_Total") * _meminfo_value(
        files, "proc/meminfo", "Hugepagesize"
    )


def _memory_mb(files: Files, meminfo: str) -> int:
    return _meminfo_value(files, meminfo, "MemTotal") // 1024


def _meminfo_value(files: Files, meminfo: str, name: str) -> int:
    """Returns the number in the named line of a meminfo file, or 0 if there is no such line."""
    match = re.search(rf"{name}:\s*([0-9]+)", files.text(meminfo))
    return int(match[1]) if match else 0


def _distances(files: Files, ids: Sequence[int]) -> dict[int, dict[int, int]]:
    """Returns the distances between the NUMA nodes, or an empty dictionary if the kernel's rows are incomplete.

    A row of distances has one column for each online NUMA node, in the order of their ids.
    """
    rows = [files.read(f"{NODE_DIR}/node{node}/distance", lambda text: [*map(int, text.split())]) or [] for node in ids]
    if any(len(row) != len(ids) for row in rows):
        return {}
    return {node: dict(zip(ids, row)) for node, row in zip(ids, rows)}
