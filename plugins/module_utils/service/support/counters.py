"""What the service has done since it started."""

from __future__ import annotations

from dataclasses import dataclass, field

FAILURES = ("never_asked", "no_policy", "service_error", "unknown_size")
BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5)  # seconds


@dataclass
class Counters:
    moves: int = 0
    failed_claims: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FAILURES, 0))
    claims: int = 0
    claim_seconds: float = 0
    claims_within: dict[str, int] = field(default_factory=lambda: dict.fromkeys(map(str, BUCKETS), 0))

    def time_claim(self, seconds: float) -> None:
        self.claims += 1
        self.claim_seconds += seconds
        for limit in BUCKETS:
            self.claims_within[str(limit)] += seconds <= limit
