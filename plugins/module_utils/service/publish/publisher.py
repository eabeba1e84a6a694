"""Keeps the files up to date from which others learn the node's state: starters, the startd and node_exporter."""

from __future__ import annotations

import os
import time

from ... import files, log, paths
from ..claims.registry import ClaimRegistry
from ..measure import usage
from ..support import background
from . import health, metrics, snapshot
from .readiness import Readiness
from .second_starts import SecondStarts
from .slot_attributes import SlotAttributes

METRICS_SECONDS = 14  # The metrics are written at every third poll.


class Publisher:
    """The Publisher holds the writers of the files that starters, the startd and node_exporter read."""

    def __init__(self, readiness: Readiness, attributes: SlotAttributes, second_starts: SecondStarts) -> None:
        self.readiness, self.attributes, self.second_starts = readiness, attributes, second_starts
        self._writer = background.Child()
        self._metrics_due = 0.0

    def publish_to_starters(self, fault: str) -> None:
        """Tells new starters to use our wrapper, or not to use it if there is a `fault`.

        They also learn whether any job is expected back for a second start, which is a start without the wrapper
        (second_starts.py). The outdated files of such jobs are removed first.
        """
        self.second_starts.forget_old()
        self.readiness.publish(fault, self.second_starts.are_awaited())

    def write_metrics(self, registry: ClaimRegistry, error: str, fault: str) -> None:
        """Starts a process that writes the metrics, if they are wanted and due, and the last such process has ended."""
        if registry.policy.metrics_dir and time.monotonic() >= self._metrics_due and not self._writer.is_running():
            self._metrics_due = time.monotonic() + METRICS_SECONDS
            with log.surviving("writing the metrics"):
                self._writer.start(lambda: _write_metrics(registry, error, fault))


def _write_metrics(registry: ClaimRegistry, error: str, fault: str) -> None:
    """Measures the jobs and writes the metrics file.

    This runs in a process of its own, since measuring takes time and the directory may lie on a slow disk.
    """
    node = snapshot.of(registry, error=error, fault=fault)
    text = metrics.text(usage.measured(node), health.problems(node))
    with log.surviving("writing the metrics"):
        files.write(os.path.join(registry.policy.metrics_dir, paths.METRICS_NAME), text.encode(), public=True)
