"""Renders a node's status in Prometheus's text format. No label grows with the number of jobs or users."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ... import paths, switch
from ...placement.request import CONFINES
from ..support.status import Level, NodeStatus, Problem
from .health import level_of

HELD_BY = ("cpuset", "mask", "unpinned", "exempt")
BESIDE = {"yes": True, "no": False, "unknown": None}


def text(node: NodeStatus | None, problems: Sequence[Problem]) -> str:
    """Returns all the metrics as text. `node` must have its jobs' usage, and is None if the service does not answer."""
    level = level_of(problems)
    is_switched_off = any(each.code == switch.CODE for each in problems)
    codes = {f'code="{each.code}",level="{each.level.name.lower()}"': 1 for each in problems}
    lines = [
        *_family("health", "The exit status of corepin health", level),
        *_family("problem", "The problems that corepin health reports", codes),
        *_family("up", "Whether a new job would be pinned", level < Level.CRITICAL and not is_switched_off),
    ]
    if node:
        lines += [*_gauges(node), *_counters(node)]
    return "".join(f"{line}\n" for line in lines)


def _gauges(node: NodeStatus) -> Iterator[str]:
    """Yields the lines of the gauges, which describe the node and its jobs as they are now."""
    jobs = node.jobs
    held = Counter(job.method if job.pinned else job.state for job in jobs)
    measured = [job.usage for job in jobs if job.usage]
    is_configured = not node.config_file or os.path.exists(node.config_file)
    yield from _family("info", "The service's version", {f'version="{node.version}"': 1})
    yield from _family("updated_timestamp_seconds", "When these values were taken", round(time.time()))
    yield from _family("configured", "Whether our file is in HTCondor's config directory", is_configured)
    yield from _family("closed_for_restart", "Whether a restart keeps the node closed", os.path.exists(paths.CLOSING))
    yield from _family("restart_owed", "Whether the startd needs a restart to follow the plan", node.restart_owed)
    yield from _family("jobs", "Running jobs, by how they are held", {f'held_by="{how}"': held[how] for how in HELD_BY})
    yield from _family("split_jobs", "Jobs on more NUMA nodes than they need", sum(job.split for job in jobs))
    split_caches = sum(job.split_caches for job in jobs)
    yield from _family("split_cache_jobs", "Jobs on more L3 caches than they need", split_caches)
    beside = Counter(job.beside_gpus for job in jobs if job.gpus)
    by_nearness = {f'beside="{label}"': beside[value] for label, value in BESIDE.items()}
    yield from _family("gpu_jobs", "Jobs with GPUs, by whether their CPUs lie beside those", by_nearness)
    yield from _family(
        "waiting_jobs", "Jobs that are held back by waiting for a CPU", sum(job.is_waiting for job in jobs)
    )
    yield from _family("slot_cpus", "Slot CPUs in all", node.capacity)
    yield from _family("free_cpus", "Slot CPUs that no job holds", node.free)
    yield from _family(
        "free_cpus_in_one_node", "The most slot CPUs that a job could get in one NUMA node", node.free_in_one_node
    )
    ways = {f'confine="{way}"': sum(job.pinned and job.confine == way for job in jobs) for way in CONFINES}
    yield from _family(
        "pinned_jobs", "Pinned jobs, by whether they have CPUs of their own or share a NUMA node or an L3 cache", ways
    )
    promised = {f'numa_node="{number}"': size << 20 for number, size in (node.promised_mb or {}).items()}
    yield from _family("promised_memory_bytes", "The memory of the pinned jobs' slots", promised)
    yield from _family("lent_cpus", "CPUs that are lent", len(node.lent_cpus))
    yield from _family(
        "used_cpus", "CPU seconds that jobs use in a second", round(sum(each.used for each in measured), 2)
    )
    waiting = round(sum(each.waiting for each in measured), 2)
    yield from _family("waiting_cpus", "Seconds that jobs' threads wait for a CPU in a second", waiting)


def _counters(node: NodeStatus) -> Iterator[str]:
    """Yields the lines of the counters and the histogram, which count from the service's start."""
    counters = node.counters
    failures = {f'reason="{reason}"': count for reason, count in counters.failed_claims.items()}
    yield from _family("moves_total", "Moves of running jobs to other CPUs", counters.moves, "counter")
    yield from _family("failed_claims_total", "Jobs that should have been pinned and were not", failures, "counter")
    name = "claim_duration_seconds"
    yield from _family(name, "The time that the service takes to give a job its CPUs", {}, "histogram")
    for limit, count in {**counters.claims_within, "+Inf": counters.claims}.items():
        yield f'corepin_{name}_bucket{{le="{limit}"}} {count}'
    yield f"corepin_{name}_sum {counters.claim_seconds:.6f}"
    yield f"corepin_{name}_count {counters.claims}"


def _family(name: str, meaning: str, values: float | Mapping[str, float], kind: str = "gauge") -> Iterator[str]:
    """Yields the lines of one metric: its help, its type and its samples.

    `values` is one number, or maps the text of each sample's labels to its number. Adding 0 turns a boolean into 0 or
    1.
    """
    yield f"# HELP corepin_{name} {meaning}."
    yield f"# TYPE corepin_{name} {kind}"
    labelled = {f"{{{label}}}": each for label, each in values.items()} if isinstance(values, Mapping) else {"": values}
    yield from (f"corepin_{name}{label} {value + 0}" for label, value in labelled.items())
