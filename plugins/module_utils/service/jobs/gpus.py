"""Reads from a machine ad which GPUs HTCondor gave the slot."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ...condor.classad import Ad
from ...topology import pci

MAX_GPUS = 64


def assigned(machine_ad: Ad) -> list[str]:
    """Returns the ids of the slot's GPUs, up to MAX_GPUS of them.

    The job may have written the ad. So each id is cut to 80 characters, and any odd character in it becomes "?".
    """
    ids = machine_ad.string("AssignedGPUs").replace(",", " ").split()[:MAX_GPUS]
    return [re.sub(r"[^\w/-]", "?", id[:80], flags=re.ASCII) for id in ids]


def addresses(machine_ad: Ad, known: Mapping[str, str]) -> list[str]:
    """Returns the PCI address of each of the slot's GPUs that has one.

    The ad lacks the address of a MIG instance, so that is taken from `known`, which maps ids to addresses.
    """

    def properties_of(gpu: str) -> str:
        """Returns the text of the ad's attributes that may hold this GPU's address.

        The properties are in a nested ad or, without -nested, in attributes with the GPU's name in front.
        """
        name = re.sub(r"\W", "_", gpu)
        return f"{machine_ad.raw(f'GPUs_{name}')} {machine_ad.raw(f'{name}DevicePciBusId')}"

    found = (pci.address_in(properties_of(gpu)) or pci.address_in(known.get(gpu, "")) for gpu in assigned(machine_ad))
    return list(filter(None, found))
