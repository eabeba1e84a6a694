"""Keeps the files up to date from which others learn the node's state: starters, the startd and node_exporter."""

from __future__ import annotations

import os
import time

from ... import files, log, paths
from .. import background
from ..claims.registry import ClaimRegistry
from ..measure import usage
from . import metrics, snapshot
from .readiness import Readiness
from .slot_attributes import SlotAttributes

METRICS_SECONDS = 14  # every third look


class Publisher:
    def __init__(self, readiness: Readiness, attributes: SlotAttributes) -> None:
        self.readiness, self.attributes = readiness, attributes
        self._writer = background.Child()
        self._metrics_due = 0.0

    def write_metrics(self, registry: ClaimRegistry) -> None:
        if registry.policy.metrics_dir and time.monotonic() >= self._metrics_due and not self._writer.is_running():
            self._metrics_due = time.monotonic() + METRICS_SECONDS
            with log.surviving("writing the metrics"):
                self._writer.start(lambda: _write_metrics(registry))


def _write_metrics(registry: ClaimRegistry) -> None:
    """In a process of its own, since measuring takes time and the directory may lie on a slow disk."""
    node = snapshot.of(registry)
    usage.add_to(node)
    with log.surviving("writing the metrics"):
        files.write(
            os.path.join(registry.policy.metrics_dir, paths.METRICS_NAME), metrics.text(node).encode(), public=True
        )
