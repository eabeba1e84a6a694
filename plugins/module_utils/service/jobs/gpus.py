"""The GPUs that HTCondor gave a slot."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...condor.classad import Ad
from ...topology import pci

MAX_GPUS = 64


def assigned(machine_ad: Ad) -> list[str]:
    """Returns the GPUs' ids. The job may have written its ad, so they are cut down to what an id can hold."""
    ids = machine_ad.string("AssignedGPUs").replace(",", " ").split()[:MAX_GPUS]
    return [re.sub(r"[^\w/-]", "?", id[:80], flags=re.ASCII) for id in ids]


def addresses(machine_ad: Ad, known: Mapping[str, str]) -> list[str]:
    """Returns the PCI address of each GPU that has one. That of a MIG instance is only among the `known` ones."""

    def described(gpu: str) -> str:
        """The ad has the properties in a nested ad or, without -nested, in attributes with the GPU's name in front."""
        name = re.sub(r"\W", "_", gpu)
        return f"{machine_ad.raw(f'GPUs_{name}')} {machine_ad.raw(f'{name}DevicePciBusId')}"

    found = (pci.address_in(described(gpu)) or pci.address_in(known.get(gpu, "")) for gpu in assigned(machine_ad))
    return list(filter(None, found))
