"""The CPUs near the GPUs that HTCondor gave a slot."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...condor.classad import Ad
from ...topology import pci
from ...topology.model import Cpus, Topology

MAX_GPUS = 64


def local_cpus(machine_ad: Ad, topology: Topology, known: Mapping[str, str]) -> Cpus:
    """Empty where the slot has no GPU whose place is known. A MIG instance has one only among the `known` addresses."""

    def described(gpu: str) -> str:
        """In a nested ad, or without -nested in attributes with its name in front."""
        name = re.sub(r"\W", "_", gpu)
        return f"{machine_ad.raw(f'GPUs_{name}')} {machine_ad.raw(f'{name}DevicePciBusId')}"

    assigned = machine_ad.string("AssignedGPUs").replace(",", " ").split()[:MAX_GPUS]
    addresses = {pci.address_in(described(gpu)) or pci.address_in(known.get(gpu, "")) for gpu in assigned}
    return frozenset().union(*(gpu.local_cpus for gpu in topology.gpus if pci.address_in(gpu.pci_address) in addresses))
