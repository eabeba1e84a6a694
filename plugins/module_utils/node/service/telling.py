"""Keeps the files up to date from which others learn the node's state: the startd, and node_exporter."""

from __future__ import annotations

import os
import time

from ... import files, log, paths
from . import background, locality, metrics, snapshot, usage
from .registry import ClaimRegistry

METRICS_SECONDS = 14  # every third look


class Telling:
    def __init__(self, attributes_file: str) -> None:
        self._attributes_file = attributes_file
        self._writer = background.Child()
        self._metrics_due = 0.0

    def tell(self, registry: ClaimRegistry) -> None:
        with log.surviving("writing the slots' attributes"):
            text = attributes(registry) + "# push\n" * registry.policy.push_counts  # counts.sh reads it
            files.write(self._attributes_file, text.encode(), public=True)
        if registry.policy.metrics_dir and time.monotonic() >= self._metrics_due and not self._writer.is_running():
            self._metrics_due = time.monotonic() + METRICS_SECONDS
            with log.surviving("writing the metrics"):
                self._writer.start(lambda: _write_metrics(registry))


def attributes(registry: ClaimRegistry) -> str:
    pinned = [bool(claim.cpus) for claim in registry]
    counts = {
        "CpuPinnedJobs": pinned.count(True),
        "CpuUnpinnedJobs": pinned.count(False),
        "CpuSplitJobs": len(locality.split_jobs(registry)),
        "CpuFreeInOneNode": locality.free_in_one_node(registry),
    }
    return "".join(f"{name} = {count}\n" for name, count in counts.items())


def _write_metrics(registry: ClaimRegistry) -> None:
    """In a process of its own, since measuring takes time and the directory may lie on a slow disk."""
    node = snapshot.of(registry)
    usage.add_to(node)
    with log.surviving("writing the metrics"):
        files.write(
            os.path.join(registry.policy.metrics_dir, paths.METRICS_NAME), metrics.text(node).encode(), public=True
        )
