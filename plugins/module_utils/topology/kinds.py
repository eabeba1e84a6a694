"""Finds the kinds of core on a hybrid chip. Only a different design counts, never a different frequency."""

from __future__ import annotations

from collections.abc import Sequence

from .. import cpulist
from .files import CPU_DIR, Files
from .model import Cpus


def core_kinds(files: Files, cores: Sequence[Cpus]) -> tuple[Cpus, ...]:
    """Returns the CPUs of each kind of core, fastest kind first.

    The tuple is empty if all cores are alike, or if the kinds found do not cover each CPU exactly once.
    """
    online = frozenset().union(*cores)
    found = _by_pmu(files) or _by_arm_part(files) or _by_threads_and_l2(files, cores)
    kinds = tuple(cpus & online for cpus in found if cpus & online)
    return kinds if len(kinds) > 1 and sorted(cpu for cpus in kinds for cpu in cpus) == sorted(online) else ()


def _by_pmu(files: Files) -> list[Cpus]:
    """Returns Intel's kinds of core, which the kernel lists because each kind has its own performance counters."""
    sets = (files.read(f"sys/devices/cpu_{kind}/cpus", cpulist.parse) for kind in ("core", "atom", "lowpower"))
    return [cpus for cpus in sets if cpus]


def _by_arm_part(files: Files) -> list[Cpus]:
    """Returns ARM's kinds of core. /proc/cpuinfo names each core's design, and the scheduler's capacity ranks them."""
    if "CPU part" not in files.first_cpuinfo():
        return []
    parts: dict[tuple[str, str], set[int]] = {}
    for record in files.cpuinfo():
        if "CPU part" in record and record.get("processor", "").isdecimal():
            design = record.get("CPU implementer", ""), record["CPU part"]
            parts.setdefault(design, set()).add(int(record["processor"]))

    def capacity(cpus: Cpus) -> int:
        return files.read(f"{CPU_DIR}/cpu{min(cpus)}/cpu_capacity", int) or 0

    return sorted(map(frozenset, parts.values()), key=capacity, reverse=True)


def _by_threads_and_l2(files: Files, cores: Sequence[Cpus]) -> list[Cpus]:
    """Returns Intel's kinds of core on Linux before 5.13, which does not list them.

    Intel's small cores have one thread and share an L2 cache. A large core with one thread offline shares no L2.
    """
    big = [core for core in cores if len(core) > 1]
    small = [core for core in cores if len(core) == 1]

    def shares_l2(core: Cpus) -> bool:
        return len(files.cpus_sharing_cache(min(core), level=2) or ()) > len(big[0])

    if big and small and all(map(shares_l2, small)) and not any(map(shares_l2, big)):
        return [frozenset().union(*big), frozenset().union(*small)]
    return []
