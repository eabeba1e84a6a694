"""Asks the site's own GPU discovery which GPUs HTCondor will offer, and where they are."""

from __future__ import annotations

import re
from contextlib import suppress

from ..condor import tools
from ..condor.config import Config
from ..plan.site import Gpus
from ..topology import pci


def detect(config: Config) -> Gpus:
    """Runs the GPU discovery, and returns the GPUs that the startd will offer.

    There are none if the discovery fails. The result has UUIDs only if each slot can safely ask for its GPUs by UUID.
    """
    command, offline = _discovery_command(config), "OFFLINE_MACHINE_RESOURCE_GPUs"
    names = [name.lower() for name in config.words("MACHINE_RESOURCE_NAMES")]
    if not command or (names and "gpus" not in names):
        return Gpus()
    try:
        output = tools.run(*command, timeout=60, variables=config.variables)
    except tools.CondorError:  # If the discovery fails, the startd offers no GPUs either.
        return Gpus()
    values = dict(re.findall(r"^(\w+) *= *(.*)$", output, re.MULTILINE))
    ids = tuple(
        id for id in re.findall(r"[^\s,\"]+", values.get("DetectedGPUs", "")) if id not in config.words(offline)
    )
    described = {id: _properties(id, values) for id in ids}
    addresses = {id: pci.address_in(text) for id, text in described.items()}
    if any(id.startswith("MIG") for id in ids):
        addresses |= _mig_addresses(ids)
    known = {id: address for id, address in addresses.items() if address}
    found = {id: re.search(r'\bDeviceUuid="([\w/-]+)"', text) for id, text in described.items()}
    uuids = {id: match[1] for id, match in found.items() if match}
    # Some releases of HTCondor count a GPU that is listed twice only once, and stop if a slot asks for it twice.
    if len(set(uuids.values())) < len(ids) or config.is_set("MACHINE_RESOURCE_GPUs"):
        return Gpus(ids, known)
    in_order = dict(sorted(uuids.items(), key=lambda pair: output.index(f'DeviceUuid="{pair[1]}"')))
    return Gpus(ids, known, in_order, values.get("DetectedGPUs", "").strip('"'), config.get(offline))


def _discovery_command(config: Config) -> list[str]:
    """Returns the discovery command that the startd will run, or an empty list if it will run none.

    Since 23.5.2 the startd has a built-in command, which it uses unless the site lists its GPUs or names a command.
    """
    if config.get("MACHINE_RESOURCE_INVENTORY_GPUs") or config.get("MACHINE_RESOURCE_GPUs"):
        return config.get("MACHINE_RESOURCE_INVENTORY_GPUs").split()
    if (options := config.get("STARTD_DETECT_GPUS")).lower() in ("", "false", "0", "true", "1"):
        return []
    return [f"{config.get('LIBEXEC')}/condor_gpu_discovery", *options.split()]


def _properties(id: str, values: dict[str, str]) -> str:
    """Returns all that the discovery's output says of one GPU, whether that is in the nested or the flat form."""
    name = re.sub(r"\W", "_", id)
    return " ".join(values.get(key, "") for key in (name, f"{name}DevicePciBusId", "Common"))


def _mig_addresses(ids: tuple[str, ...]) -> dict[str, str]:
    """Returns the PCI address of the card of each MIG instance, by the instance's id.

    HTCondor does not say which card an instance is part of, but nvidia-smi lists each instance below its card.
    """
    found = {}
    with suppress(tools.CondorError):
        table = tools.run("nvidia-smi", "--query-gpu=uuid,pci.bus_id", "--format=csv,noheader")
        cards = {line.split(",")[0]: pci.address_in(line) for line in table.splitlines()}
        card = ""
        for uuid in re.findall(r"UUID: ([^)\s]+)", tools.run("nvidia-smi", "-L")):
            card = cards.get(uuid, card)
            found.update({id: card for id in ids if id.startswith("MIG") and uuid.startswith(id)})
    return found
