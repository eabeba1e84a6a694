"""The CPUs near the GPUs that HTCondor gave a slot."""

from __future__ import annotations

import re

from ...condor.classad import Ad
from ...topology.model import Cpus, Topology

MAX_GPUS = 64


def local_cpus(machine_ad: Ad, topology: Topology) -> Cpus:
    """Empty where the slot has no GPU whose place is known."""
    assigned = machine_ad.string("AssignedGPUs").replace(",", " ").split()[:MAX_GPUS]
    # condor_gpu_discovery describes each GPU in a nested ad, or without -nested in attributes with its name in front.
    names = (re.sub(r"\W", "_", gpu) for gpu in assigned)
    described = " ".join(
        f"{machine_ad.raw(f'GPUs_{name}')} {machine_ad.raw(f'{name}DevicePciBusId')}" for name in names
    )
    addresses = _addresses(described)
    return frozenset().union(*(gpu.local_cpus for gpu in topology.gpus if _addresses(gpu.pci_address) & addresses))


def _addresses(text: str) -> set[tuple[int, ...]]:
    """Domain, bus and device as numbers, since tools differ in case and padding."""
    found = re.findall(r"\b([0-9a-f]{4,8}):([0-9a-f]{2}):([0-9a-f]{2})\.", text, re.IGNORECASE)
    return {tuple(int(part, 16) for part in address) for address in found}
