"""Brings the claims and the kernel back into agreement, at every poll.

A claim is the service's record of one job and its CPUs (claims/claim.py). What fails for one job is logged, frees
nothing, and is tried again at the next poll.
"""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from .. import kernel, log
from ..condor import processes
from ..condor.processes import Process
from .assign import discovery, moves
from .claims.claim import Claim
from .claims.registry import ClaimRegistry
from .enforce import containers, enforcement, logins
from .jobs.slot_sizes import SlotSizes
from .measure.meters import Meters


def reconcile(
    registry: ClaimRegistry, startds: Sequence[Process], sizes: SlotSizes, meters: Meters, second_starts: Container[int]
) -> Iterator[None]:
    """Releases the claims of ended jobs, finds jobs that have none, enforces each claim, and moves jobs that overlap.

    It also unbinds memory that has become short, and saves claims that could not be saved before. `second_starts` are
    the starters that were told to leave the wrapper out.

    It yields after each short step, and jobs may start and end in between.
    """
    running = []
    for claim in registry:
        with log.surviving(claim):
            if _still_runs(registry, claim, meters):
                running.append(claim)
            else:
                registry.release(claim)
    registry.seen_running = {claim.key for claim in running}
    with log.surviving("searching for jobs that were not pinned when they started"):
        discovery.find_unclaimed(registry, startds, sizes, second_starts)
    with log.surviving("searching for containers"):
        containers.attach(registry, running)
    for claim in filter(registry.holds, running):
        with log.surviving(claim):
            moves.replace_offline(registry, claim)
            enforcement.enforce(registry, claim)
            logins.confine(registry, claim)
        yield None
    # A move that failed still adds to the job's count of moves, so `_move_order` then favours the other job.
    crowded = [claim for claim in filter(registry.holds, running) if registry.allocator.overloaded(claim.shares)]
    if not registry.is_switched_off:
        for claim in sorted(crowded, key=_move_order):
            with log.surviving(claim):
                moves.end_overlap(registry, claim)
    enforcement.unbind_overcommitted(registry)
    registry.store_again()


def end_loans(registry: ClaimRegistry) -> None:
    """Steers every job that may be borrowing CPUs back to its own. That is all that can be done without a policy.

    Loans are never saved, so a registry that was just loaded has none. Any job with a fence may still be running on an
    earlier loan, and enforcing its claim ends that.
    """
    for claim in registry:
        with log.surviving(claim):
            if claim.confinement.fence and claim.starter_runs:
                enforcement.enforce(registry, claim)


def _move_order(claim: Claim) -> tuple[int, int, int]:
    """Returns a sort key that puts first the job that has moved least, and then the smallest and the newest."""
    return claim.figures.moves, claim.identity.count, -claim.identity.started


def _still_runs(registry: ClaimRegistry, claim: Claim, meters: Meters) -> bool:
    """Returns whether the claim's job still runs. If it has a new first process, its claim and meter follow that.

    A job that came through the wrapper runs as long as its starter does. A job that a poll found counts as ended once
    its first process has gone, or has changed the mask that it was found with. The next search then finds it anew.
    """
    has_first_process = claim.origin == "wrapper" and kernel.pid_exists(claim.pid)
    if has_first_process and claim.key in registry.seen_running and kernel.pid_exists(claim.starter):
        return True  # This usual case is kept cheap: two pids are not both reused from one poll to the next.
    starter = processes.read(claim.starter)
    if not starter or starter.started != claim.identity.started:
        return False
    if has_first_process:
        return True
    first = processes.read(claim.pid)
    if first and first.parent == starter.pid:
        # A mask that we found is not ours to keep up. If it changes, the job is found anew.
        is_own_mask = (
            claim.origin == "found" and claim.confinement.method == "mask" and not claim.confinement.masks_outdated
        )
        return not is_own_mask or kernel.affinity(claim.pid) == registry.topology.online.intersection(claim.cpus)
    if claim.origin != "wrapper":
        return False  # What was found running may have been only a hook or a file transfer.
    # A job restarts after a checkpoint, and in an interactive job, the login ends the first process.
    if launched := processes.launched_by(starter):
        claim.pid = launched[0].pid
        meters.resume(claim)
        registry.record(claim)
    return True
