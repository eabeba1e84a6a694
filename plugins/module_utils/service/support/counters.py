"""Counts what the service has done since it started, for the metrics."""

from __future__ import annotations

from dataclasses import dataclass, field

FAILURES = ("never_asked", "no_policy", "service_error", "unknown_size")
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5)  # seconds


@dataclass
class Counters:
    """The counters are part of the status's JSON, under these names.

    A "claim" here is a starting job's request for CPUs. `failed_claims` is keyed by the cause of the failure, and
    `claims_within` is a cumulative histogram of the time that answers took, keyed by each bucket's upper limit.
    """

    moves: int = 0
    failed_claims: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FAILURES, 0))
    claims: int = 0
    claim_seconds: float = 0
    claims_within: dict[str, int] = field(default_factory=lambda: dict.fromkeys(map(str, BUCKETS), 0))

    def time_claim(self, seconds: float) -> None:
        """Counts one request for CPUs, which took this long to answer."""
        self.claims += 1
        self.claim_seconds += seconds
        for limit in BUCKETS:
            self.claims_within[str(limit)] += seconds <= limit
