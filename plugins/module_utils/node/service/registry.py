"""The claims of the node's jobs, booked in an allocator that follows the policy and the CPUs that are online."""

from __future__ import annotations

import os
from collections.abc import Container, Iterator

from ...condor import processes
from ...placement.allocator import CpuAllocator
from ...policy import Policy
from ...topology.model import Topology
from .claims import Claim, ClaimFiles


class ClaimRegistry:
    def __init__(self, files: ClaimFiles, topology: Topology, policy: Policy, sysroot: str) -> None:
        self.files, self.sysroot = files, sysroot
        self._claims = {claim.starter: claim for claim in files.load()}
        self.reset(topology, policy)

    def __iter__(self) -> Iterator[Claim]:
        return iter(list(self._claims.values()))

    def get(self, starter: processes.Process) -> Claim | None:
        claim = self._claims.get(starter.pid)
        return claim if claim and claim.started == starter.started else None

    def reset(self, topology: Topology, policy: Policy) -> None:
        """Running jobs keep their CPUs."""
        cpus = (topology.online - topology.isolated).difference(policy.excluded_cpus)
        self.allocator = CpuAllocator(
            topology, cpus, policy.oversubscription, policy.whole_cores
        )  # first: it may refuse
        self.topology, self.policy, self.cpus = topology, policy, cpus
        for claim in self:
            self._hold(claim)

    def record(self, claim: Claim) -> None:
        self._claims[claim.starter] = claim
        self._hold(claim)
        self.files.save(claim)

    def release(self, claim: Claim) -> None:
        del self._claims[claim.starter]
        self.allocator.release(claim.starter)
        self.files.delete(claim)

    def release_exited(self) -> None:
        """Quick enough for every request, but fooled by a reused pid."""
        for claim in self:
            try:
                os.kill(claim.starter, 0)
            except ProcessLookupError:
                self.release(claim)

    def release_ended(self, still_running: Container[int] = ()) -> None:
        """Starters that are known to run are not looked up, which keeps a full node's look cheap."""
        for claim in self:
            if claim.origin == "wrapper" and claim.starter in still_running:
                continue
            starter = processes.read(claim.starter)
            # What was found running may have been only a hook or a file transfer.
            superseded = claim.origin != "wrapper" and not processes.read(claim.pid)
            if superseded or not starter or starter.started != claim.started:
                self.release(claim)

    def _hold(self, claim: Claim) -> None:
        """Its shares may name units that have changed since, with the policy or when a thread went offline."""
        self.allocator.release(claim.starter)
        same_units = self.allocator.cpus_of(claim.shares) == self.cpus.intersection(claim.cpus)
        self.allocator.hold(
            claim.starter, claim.shares if same_units else self.allocator.shares_on(claim.cpus, claim.count)
        )
