"""Asks the site's own discovery which GPUs HTCondor will offer, and where they are."""

from __future__ import annotations

import re
from contextlib import suppress

from ..condor import tools
from ..condor.config import Config
from ..plan.site import Gpus
from ..topology import pci


def detect(config: Config) -> Gpus:
    command, offline = _discovery(config), "OFFLINE_MACHINE_RESOURCE_GPUs"
    names = [name.lower() for name in config.words("MACHINE_RESOURCE_NAMES")]
    if not command or (names and "gpus" not in names):
        return Gpus()
    try:
        output = tools.run(*command, timeout=60, variables=config.variables)
    except tools.CondorError:  # the startd then offers none either
        return Gpus()
    values = dict(re.findall(r"^(\w+) *= *(.*)$", output, re.MULTILINE))
    ids = tuple(
        id for id in re.findall(r"[^\s,\"]+", values.get("DetectedGPUs", "")) if id not in config.words(offline)
    )
    described = {id: _properties(id, values) for id in ids}
    addresses = {id: pci.address_in(text) for id, text in described.items()}
    if any(id.startswith("MIG") for id in ids):
        addresses |= _of_mig_instances(ids)
    known = {id: address for id, address in addresses.items() if address}
    found = {id: re.search(r'\bDeviceUuid="([\w/-]+)"', text) for id, text in described.items()}
    uuids = {id: match[1] for id, match in found.items() if match}
    # Some releases of HTCondor count a GPU that is listed twice only once, and stop if a slot asks for it twice.
    if len(set(uuids.values())) < len(ids) or config.is_set("MACHINE_RESOURCE_GPUs"):
        return Gpus(ids, known)
    in_order = dict(sorted(uuids.items(), key=lambda pair: output.index(f'DeviceUuid="{pair[1]}"')))
    return Gpus(ids, known, in_order, values.get("DetectedGPUs", "").strip('"'), config.get(offline))


def _discovery(config: Config) -> list[str]:
    """Returns the command that the startd will run. Since 23.5.2 it has one of its own, unless the site names GPUs."""
    if config.get("MACHINE_RESOURCE_INVENTORY_GPUs") or config.get("MACHINE_RESOURCE_GPUs"):
        return config.get("MACHINE_RESOURCE_INVENTORY_GPUs").split()
    if (options := config.get("STARTD_DETECT_GPUS")).lower() in ("", "false", "0", "true", "1"):
        return []
    return [f"{config.get('LIBEXEC')}/condor_gpu_discovery", *options.split()]


def _properties(id: str, values: dict[str, str]) -> str:
    """All that the discovery says of one GPU, in its nested form or its flat one."""
    name = re.sub(r"\W", "_", id)
    return " ".join(values.get(key, "") for key in (name, f"{name}DevicePciBusId", "Common"))


def _of_mig_instances(ids: tuple[str, ...]) -> dict[str, str]:
    """HTCondor does not say which card an instance is part of. NVIDIA's tool lists each below its card."""
    found = {}
    with suppress(tools.CondorError):
        table = tools.run("nvidia-smi", "--query-gpu=uuid,pci.bus_id", "--format=csv,noheader")
        cards = {line.split(",")[0]: pci.address_in(line) for line in table.splitlines()}
        card = ""
        for uuid in re.findall(r"UUID: ([^)\s]+)", tools.run("nvidia-smi", "-L")):
            card = cards.get(uuid, card)
            found.update({id: card for id in ids if id.startswith("MIG") and uuid.startswith(id)})
    return found
