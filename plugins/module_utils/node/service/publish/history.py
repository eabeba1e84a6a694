"""Gets each job's placement into its history, by way of its starter."""

from __future__ import annotations

import socket
from contextlib import ExitStack, suppress

from .... import cpulist, log
from ....condor import chirp
from ....topology.model import Cpus
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..errands import Errand, Errands
from ..jobs.job import Job

PLACEMENTS = ("compact", "spread", "fixed", "shared")
CONNECT_SECONDS = 0.05  # the kernel answers for the starter, unless its queue is full


def attributes(registry: ClaimRegistry, claim: Claim, job: Job) -> dict[str, str | int]:
    """An unpinned job gets them all too, or its history would keep the CPUs of an earlier run."""

    def touched(groups: tuple[Cpus, ...]) -> int:
        return sum(not group.isdisjoint(claim.cpus) for group in groups)

    return {
        "ChirpPinStatus": _status(registry, claim, job),
        "ChirpPinnedCpus": cpulist.render(claim.cpus),
        "ChirpPinnedCores": touched(registry.topology.cores),
        "ChirpPinnedSockets": touched(registry.topology.sockets),
        "ChirpPinnedNumaNodes": touched(registry.topology.numa_domains),
    }


class Deliveries:
    """Sends what a claim has for the history, again and again until the starter has answered."""

    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._under_way: dict[int, Errand] = {}  # by starter

    def send_all(self, registry: ClaimRegistry) -> None:
        self._under_way = {starter: errand for starter, errand in self._under_way.items() if not errand.is_done}
        for claim in registry:
            if claim.starter not in self._under_way:
                self.send(registry, claim)

    def send(self, registry: ClaimRegistry, claim: Claim) -> Errand | None:
        if not claim.for_history:
            return None
        with log.surviving(f"{claim}; its history"):
            if address := chirp.address(registry.policy.execute_dirs, claim.starter):
                self._under_way[claim.starter] = self._start(address, claim)
                return self._under_way[claim.starter]
            claim.for_history = {}  # the site or the job has switched Chirp off
        return None

    def _start(self, address: chirp.Address, claim: Claim) -> Errand:
        sent, answers = claim.for_history, bytearray()

        def read() -> bool:
            with suppress(ConnectionError):
                answers.extend(part := starter.recv(256))
                if answers.count(b"\n") <= len(sent):
                    return bool(part)
                if claim.for_history is sent:
                    claim.for_history = {}
            return False

        with ExitStack() as on_error:
            starter = on_error.enter_context(socket.socket(socket.AF_INET6 if ":" in address.host else socket.AF_INET))
            starter.settimeout(CONNECT_SECONDS)
            starter.connect((address.host, address.port))
            starter.sendall(chirp.requests(address.cookie, sent))
            on_error.pop_all()
        return self._errands.start(starter, read)


def _status(registry: ClaimRegistry, claim: Claim, job: Job) -> str:
    if not claim.cpus:
        return f"unpinned: {claim.reason}"
    remarks = [claim.method]
    if registry.allocator.overloaded(claim.shares):
        remarks.append("overloaded")
    if claim.max_sockets:
        per_core = registry.policy.oversubscription * (
            1 if registry.policy.whole_cores else registry.topology.threads_per_core
        )
        usable = registry.allocator.whole_cores(claim.shares, claim.max_sockets)
        if usable < claim.count // per_core:
            remarks.append(
                f"fragmented: {usable} of {claim.count // per_core} cores are whole and within CpuMaxSockets"
            )
    if not job.ad:
        remarks.append("its ad cannot be read")
    elif job.placement not in PLACEMENTS:
        remarks.append("opting out is not allowed" if job.placement == "none" else "unknown CpuPlacement")
    return "; ".join(remarks)
