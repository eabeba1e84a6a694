"""Keeps the claims of the node's jobs, booked in an allocator that follows the policy and the CPUs that are online.

A claim is the service's record of one job and its CPUs. claim.py defines it, and explains the terms share, unit and
home. To book a claim is to mark its CPUs as held in the allocator. A loan is the idle CPUs that a job borrows beside
its own.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ... import kernel
from ...condor import processes
from ...placement.allocator import CpuAllocator
from ...placement.request import Request, Shares
from ...policy import Policy
from ...topology.model import Cpus, Topology
from ..support.counters import Counters
from . import members
from .claim import Claim, OwnCpus, SharedHome
from .store import ClaimFiles


class ClaimRegistry:
    """The registry holds every claim by its starter's pid, and keeps the allocator and the claim files in step."""

    def __init__(
        self, files: ClaimFiles, topology: Topology, policy: Policy, sysroot: str, counters: Counters | None = None
    ) -> None:
        self.files, self.sysroot, self.counters = files, sysroot, counters or Counters()
        self._claims = {claim.starter: claim for claim in files.load()}
        self._unsaved: set[int] = set()
        # The fields below are never saved, so that they end with the service.
        self.loans: dict[int, Cpus] = {}  # the borrowed CPUs, by the borrower's starter
        self.seen_running: set[tuple[int, int]] = set()  # the keys of the claims that ran at the last poll
        self.newly_claimed: set[int] = set()  # CPUs given to jobs since the lender's last poll began
        self.is_switched_off = False  # While pinning is off, no job is newly pinned, is moved, or borrows.
        self.reset(topology, policy)

    def __iter__(self) -> Iterator[Claim]:
        return iter(list(self._claims.values()))

    def get(self, starter: processes.Process) -> Claim | None:
        """Returns the claim of this starter's job, or None if it has none."""
        claim = self._claims.get(starter.pid)
        return claim if claim and claim.identity.started == starter.started else None

    def reset(self, topology: Topology, policy: Policy) -> None:
        """Books all claims anew under this topology and policy. Running jobs keep their CPUs."""
        cpus = (topology.online - topology.isolated).difference(policy.excluded_cpus)
        # This comes first, so that a policy which it refuses changes nothing.
        self.allocator = CpuAllocator(topology, cpus, policy.oversubscription, policy.whole_cores, policy.sizes())
        self.topology, self.policy, self.cpus = topology, policy, cpus
        for claim in self:
            self._book(claim)

    def record(self, claim: Claim) -> None:
        """Adds or replaces the claim, books its CPUs in the allocator, and saves it to its file."""
        if claim.figures.moves > self._claims.get(claim.starter, claim).figures.moves:
            self.counters.moves += 1
        self._claims[claim.starter] = claim
        self._book(claim)
        self._store(claim.starter)

    def save(self, claim: Claim) -> None:
        """Stores the claim after a change that leaves its CPUs as they are, unless it was released or replaced."""
        if self.holds(claim):
            self._store(claim.starter)

    def release(self, claim: Claim) -> None:
        """Forgets an ended job: frees its CPUs, and removes its loan, its claim's file and any cgroup that we made."""
        del self._claims[claim.starter]
        self.allocator.release(claim.starter)
        self.loans.pop(claim.starter, None)
        for cgroup in members.cgroups_of(claim):
            cgroup.remove()
        self._store(claim.starter)

    def store_again(self) -> None:
        """Tries again to store the claims that could not be saved before, and stops at the first failure."""
        for starter in sorted(self._unsaved):
            if not self._store(starter):
                break

    def release_exited(self) -> None:
        """Frees the claims whose starters have gone, which is quick enough to do at every request.

        If another process has got a starter's pid, its claim stays until the next poll.
        """
        for claim in self:
            if not kernel.pid_exists(claim.starter):
                self.release(claim)

    def assign(self, claim: Claim, shares: Shares) -> None:
        """Gives the claim these shares and their CPUs. The caller must still record the claim."""
        claim.placement = OwnCpus(sorted(self.allocator.cpus_of(shares)), list(shares))

    def assign_within(self, claim: Claim, cpus: Cpus) -> None:
        """Gives the claim a placement inside `cpus`, on which its job already runs. The caller must record the claim.

        A job with a home gets all of these CPUs that jobs may use. Any other job gets as many shares as its slot has
        `Cpus`, on the least loaded of them. If jobs may use none of them, it gets them all and keeps its old shares.
        """
        if claim.has_home:
            claim.placement = SharedHome(sorted(cpus & self.cpus), claim.confine)
        elif shares := self.allocator.without([claim.starter]).shares_on(cpus, claim.identity.count):
            claim.placement = OwnCpus(sorted(cpus & self.allocator.cpus_of(shares)), list(shares))
        else:
            claim.placement = OwnCpus(sorted(cpus), claim.shares)

    def assign_home(self, claim: Claim, within: Cpus) -> None:
        """Gives a job a new home of the same kind as its old one, among these CPUs.

        The caller must record the claim.
        """
        home = self.allocator.without([claim.starter]).home_for(self.request_of(claim, within), claim.confine)
        claim.placement = SharedHome(sorted(home), claim.confine)

    def request_of(self, claim: Claim, within: Cpus | None = None, near: Cpus = frozenset()) -> Request:
        """Returns the job's request to the allocator, for CPUs inside `within` and preferably among those of `near`."""
        job = claim.identity
        return claim.preferences.request(job.count, job.memory_mb, within, near, self.cpus_beside_gpus(claim))

    def cpus_beside_gpus(self, claim: Claim) -> tuple[Cpus, ...]:
        """Returns, for each of the job's GPUs, the CPUs that are local to it. A GPU of unknown locality is left out."""
        addresses = claim.identity.gpu_addresses
        local = self.topology.cpus_by_gpu() if addresses else {}
        return tuple(local[address] for address in addresses if address in local)

    @property
    def lends(self) -> bool:
        """Returns whether any job may borrow CPUs. If none may, the jobs need not be measured at every poll."""
        borrows = (claim.preferences.borrows_under(self.policy.lend_cpus) for claim in self._claims.values())
        return not self.is_switched_off and any(borrows)

    def cpus_with_loan(self, claim: Claim) -> Cpus:
        """Returns the job's own CPUs together with those that it borrows."""
        return self.loans.get(claim.starter, frozenset()).union(claim.cpus)

    def holds(self, claim: Claim) -> bool:
        """Returns whether this very claim is still registered, and has been neither released nor replaced."""
        return self._claims.get(claim.starter) is claim

    def is_saved(self, claim: Claim) -> bool:
        """Returns whether the last attempt to write the claim's file worked."""
        return claim.starter not in self._unsaved

    def node_cpus(self, nodes: Iterable[int]) -> Cpus:
        """Returns all the CPUs of these NUMA nodes."""
        return frozenset().union(*(self.topology.nodes.get(node, ()) for node in nodes))

    def _store(self, starter: int) -> bool:
        """Writes the file of this starter's claim, or deletes it if the claim is gone. Returns whether that worked."""
        is_stored = self.files.save(self._claims[starter]) if starter in self._claims else self.files.delete(starter)
        if is_stored:
            self._unsaved.discard(starter)
        else:
            self._unsaved.add(starter)
        return is_stored

    def _book(self, claim: Claim) -> None:
        """Books the claim in the allocator.

        Its shares are chosen anew if their units have changed, as when the policy changes or a thread goes offline.
        """
        allocator = self.allocator
        if claim.has_home:
            allocator.hold_home(claim.starter, claim.cpus, claim.identity.count, claim.identity.memory_mb)
            return
        shares = tuple(claim.shares)
        if allocator.cpus_of(shares) != self.cpus.intersection(claim.cpus):
            allocator.release(claim.starter)
            shares = allocator.shares_on(claim.cpus, claim.identity.count)
        allocator.hold(claim.starter, shares, claim.identity.memory_mb)
