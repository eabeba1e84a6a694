"""Publishes each job's placement and usage in its history, by sending attributes to its starter over Chirp.

Each job is given by its claim, whose tally holds the sums over the job's run so far (claims/claim.py). The figures are
the attributes that are worked out from the tally. Attributes wait in the claim's `for_history` until the starter has
acknowledged them.
"""

from __future__ import annotations

import socket
from contextlib import ExitStack, suppress
from typing import Union

from ... import cpulist, log
from ...condor import chirp
from ...placement.preferences import PLACEMENTS
from ...topology.model import Cpus
from ..claims import members
from ..claims.claim import Claim, Tally
from ..claims.registry import ClaimRegistry
from ..jobs.job import Job
from ..measure import demand, locality
from ..support.pending_io import IoWatcher, PendingIo
from ..support.status import HOMES

CONNECT_SECONDS = 0.05  # The kernel accepts the connection for the starter, unless its queue is full.

Attributes = dict[str, Union[str, float, None]]  # None stands for ClassAd's undefined.


def attributes(registry: ClaimRegistry, claim: Claim, job: Job) -> Attributes:
    """Returns the history attributes of a job that is starting.

    They replace whatever an earlier run has left in the job's ad, also if the job now runs unpinned.
    """

    def touched(groups: tuple[Cpus, ...]) -> int:
        """Returns how many of these groups of CPUs the job has a CPU in."""
        return sum(not group.isdisjoint(claim.cpus) for group in groups)

    return {
        **dict.fromkeys(name for name in chirp.FIGURES if job.ad.raw(name)),
        **({"ChirpRunStart": start} if (start := job.ad.integer("JobCurrentStartDate")) else {}),
        **capacity_attributes(registry, claim),
        "ChirpPinStatus": _pin_status(registry, claim, job),
        "ChirpPinnedCpus": cpulist.render(claim.cpus),
        "ChirpPinnedCores": touched(registry.topology.cores),
        "ChirpPinnedSockets": touched(registry.topology.sockets),
        "ChirpPinnedNumaNodes": touched(registry.topology.numa_domains),
        **({"ChirpMoves": 0, **_split_attributes(registry, claim)} if claim.cpus else {}),
    }


def _split_attributes(registry: ClaimRegistry, claim: Claim) -> dict[str, bool]:
    """Returns the attributes that say whether the job lies on more NUMA nodes or L3 caches than it needs."""
    return {
        "ChirpSplit": locality.is_split(registry, claim),
        "ChirpSplitCaches": locality.is_split_over_caches(registry, claim),
    }


def capacity_attributes(registry: ClaimRegistry, claim: Claim) -> Attributes:
    """Returns two attributes: the number of slot CPUs for each real CPU, and the largest request that would fit."""
    policy, allocator = registry.policy, registry.allocator
    of_slot = set(policy.slot_cpus.get(claim.identity.slot_id, registry.cpus)) & registry.cpus
    capacity = sum(allocator.size.get(cpu, 0) for cpu in of_slot)
    return {
        "ChirpSlotCpusPerCpu": round(capacity / len(of_slot), 3) if capacity else None,
        "ChirpMaxRequestCpus": capacity or None,
    }


def demand_figures(tally: Tally | None) -> Attributes:
    """Returns the attributes for the CPUs that a job has used and wanted, on average and in its busiest phase.

    The averages leave out the time in which the job was suspended. A job that was not measured yet has none.
    """
    if not tally or tally.at <= tally.began:
        return {}
    figures: Attributes = {"ChirpSuspendedSeconds": round(tally.suspended_seconds)}
    if tally.seconds >= 1:
        figures["ChirpCpusUsed"] = round(max(tally.used_seconds + tally.used_correction, 0) / tally.seconds, 2)
        figures["ChirpCpusWanted"] = round(tally.wanted_seconds / tally.seconds, 2)
        figures["ChirpPeakThreads"] = tally.peak_threads
    if (busiest := demand.busiest_phase(tally)) and busiest.seconds > 0:
        figures["ChirpBusyCpusUsed"] = round(busiest.used_seconds / busiest.seconds, 2)
        figures["ChirpBusyCpusWanted"] = round(busiest.wanted_seconds / busiest.seconds, 2)
    return figures


def add_figures(registry: ClaimRegistry, claim: Claim) -> None:
    """Adds the job's latest figures to the attributes that wait to be sent to its history, and saves the claim.

    From now on the figures count as published, so measure/meters.py waits a while before they are due again.
    """
    tally = claim.figures.tally
    if not tally or not (figures := demand_figures(tally)):
        return
    seconds, tally.told_at = max(tally.seconds + tally.lost_seconds, 1), tally.at
    if claim.cpus:
        figures |= {"ChirpCpusBorrowed": round(tally.borrowed_seconds / seconds, 2), "ChirpMoves": claim.figures.moves}
        figures |= {name: True for name, is_split in _split_attributes(registry, claim).items() if is_split}
        with log.surviving(claim):
            figures |= _update_remote_memory(registry, claim, tally)
    claim.figures.for_history = {**claim.figures.for_history, **figures}
    registry.save(claim)


def _update_remote_memory(registry: ClaimRegistry, claim: Claim, tally: Tally) -> Attributes:
    """Updates the job's peak memory, and returns the attribute for the part that then lay on other NUMA nodes."""
    if len(registry.topology.nodes) == 1:
        return {"ChirpRemoteMemoryPercent": 0}
    sizes, own = members.memory_by_node(claim), registry.topology.nodes_of(claim.cpus)
    if sum(sizes.values()) >= tally.peak_memory:
        tally.peak_memory = sum(sizes.values())
        tally.remote_memory = sum(size for node, size in sizes.items() if node not in own)
    return {"ChirpRemoteMemoryPercent": round(100 * tally.remote_memory / tally.peak_memory)} if sizes else {}


class Deliveries:
    """Deliveries sends each job's pending history attributes to its starter, again and again until it has answered."""

    def __init__(self, io_watcher: IoWatcher) -> None:
        self._io_watcher = io_watcher
        self._under_way: dict[int, PendingIo] = {}  # by starter
        self._addresses: dict[tuple[int, int], chirp.Address | None] = {}

    def send_all(self, registry: ClaimRegistry) -> None:
        """Starts a delivery for each job that has pending attributes and no delivery under way."""
        self._under_way = {starter: pending for starter, pending in self._under_way.items() if not pending.is_done}
        self._addresses = {claim.key: self._addresses[claim.key] for claim in registry if claim.key in self._addresses}
        for claim in registry:
            if claim.starter not in self._under_way:
                self.send(registry, claim)

    def send(self, registry: ClaimRegistry, claim: Claim) -> PendingIo | None:
        """Starts to send the job's attributes. Returns the I/O that awaits the answer, or None if nothing was sent.

        If the job has no Chirp, its pending attributes are dropped.
        """
        if not claim.figures.for_history:
            return None
        with log.surviving(f"{claim}; its history"), suppress(ConnectionRefusedError):  # The starter may be ending.
            if claim.key not in self._addresses:
                self._addresses[claim.key] = chirp.address(registry.policy.execute_dirs, claim.starter)
            if address := self._addresses[claim.key]:
                self._under_way[claim.starter] = self._start(address, claim)
                return self._under_way[claim.starter]
            claim.figures.for_history = {}  # The site or the job has switched Chirp off.
        return None

    def _start(self, address: chirp.Address, claim: Claim) -> PendingIo:
        """Connects to the starter, sends the attributes, and returns the pending I/O that reads its answers."""
        sent, answers = claim.figures.for_history, bytearray()

        def read() -> bool:
            """Reads the starter's answers, and returns whether more are to come.

            After the last answer, the claim's pending attributes are cleared, unless they have changed meanwhile.
            """
            with suppress(ConnectionError):
                answers.extend(part := starter.recv(256))
                if answers.count(b"\n") <= len(sent):
                    return bool(part)
                if claim.figures.for_history is sent:
                    claim.figures.for_history = {}
            return False

        with ExitStack() as on_error:
            starter = on_error.enter_context(socket.socket(socket.AF_INET6 if ":" in address.host else socket.AF_INET))
            starter.settimeout(CONNECT_SECONDS)
            starter.connect((address.host, address.port))
            starter.sendall(chirp.requests(address.cookie, sent))
            on_error.pop_all()
        return self._io_watcher.start(starter, read)


def _pin_status(registry: ClaimRegistry, claim: Claim, job: Job) -> str:
    """Returns the value of ChirpPinStatus: how the job is held and what is unusual, or why it is unpinned."""
    if not claim.cpus:
        return f"unpinned: {claim.confinement.reason}"
    remarks: list[str] = [claim.confinement.method]
    if claim.has_home:
        remarks.append(f"shares its {HOMES[claim.confine]}")
    if registry.allocator.overloaded(claim.shares):
        remarks.append("overloaded")
    if claim.preferences.max_sockets and not claim.has_home:
        per_core = registry.policy.oversubscription * (
            1 if registry.policy.whole_cores else registry.topology.threads_per_core
        )
        usable = registry.allocator.count_whole_cores(claim.shares, claim.preferences.max_sockets)
        if usable < claim.identity.count // per_core:
            remarks.append(
                f"fragmented: {usable} of {claim.identity.count // per_core} cores are whole and within CpuMaxSockets"
            )
    if not job.ad:
        remarks.append("its ad cannot be read")
    elif job.placement not in PLACEMENTS:
        remarks.append("opting out is not allowed" if job.placement == "none" else "unknown CpuPlacement")
    return "; ".join(remarks)
