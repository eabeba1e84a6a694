"""Gives each GPU to the slot of its own NUMA node or socket.

A startd stops if a slot asks for a GPU that is gone. So the slots ask only if, as the startd starts, it detects just
the GPUs that were planned for. Otherwise HTCondor deals them out evenly, as it does by itself.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..topology.model import Cpus, Topology
from .site import Gpus

# CONDOR_INHERIT is set only while a daemon starts, so tools and reconfigs do not wait for the GPUs.
# HTCondor takes no | inside a command, and "" is its way to write a quote.
_GUARD = """\
# The slots ask for their own GPUs only if the startd is about to find the GPUs that were planned for.
COREPIN_DEFAULT_DISCOVERY = $(LIBEXEC)/condor_gpu_discovery $(STARTD_DETECT_GPUS)
if $(IsStartd)
  include ifexist command : "/bin/sh -c 'exec 2> /dev/null; ask=$(BIN)/condor_config_val; \\
    if printenv CONDOR_INHERIT > /dev/null; then \\
      if ! discover=`$ask MACHINE_RESOURCE_INVENTORY_GPUs`; then discover=`$ask COREPIN_DEFAULT_DISCOVERY`; fi; \\
      case `$ask OFFLINE_MACHINE_RESOURCE_GPUs`:`timeout 120 $discover` in \\
        {offline}:*DetectedGPUs=?{detected}\\""*{uuids}*) echo COREPIN_GPUS_AS_PLANNED = true;; \\
      esac; \\
    fi'"
endif
if defined COREPIN_GPUS_AS_PLANNED
{lines}endif
"""


def deal(gpus: Gpus, domains: Sequence[Cpus], topology: Topology) -> list[tuple[str, ...]]:
    """Returns the ids of the GPUs for each domain, which is the set of CPUs of a NUMA node or socket.

    A GPU goes to a domain that has CPUs local to it, or else to one on its socket, or else to any. Among several such
    domains, it goes to the one that has the fewest GPUs so far.
    """
    local_cpus = topology.cpus_by_gpu()

    def nearest(id: str) -> list[int]:
        """Returns the indexes of the domains that are nearest to this GPU."""
        cpus = local_cpus.get(gpus.addresses.get(id, ""), frozenset())
        socket = frozenset().union(*(socket for socket in topology.sockets if socket & cpus))
        candidates = ([index for index, domain in enumerate(domains) if domain & near] for near in (cpus, socket))
        return next(filter(None, candidates), list(range(len(domains))))

    dealt: list[tuple[str, ...]] = [()] * len(domains)
    for id in sorted(gpus.ids, key=lambda id: len(nearest(id))):
        dealt[min(nearest(id), key=lambda index: len(dealt[index]))] += (id,)
    return dealt


def reference(slot_type: int) -> str:
    """Returns the text to append to a slot type's resources, so that it asks for the GPUs that `guard` names.

    It starts with a comma, because since HTCondor 25.4 a list that has any comma is split only at commas.
    """
    return f", $(COREPIN_GPUS_{slot_type})"


def guard(gpus: Gpus, by_slot_type: dict[int, tuple[str, ...]]) -> str:
    """Returns the config lines that give each slot type its GPUs, if the startd detects the planned ones."""

    def request(ids: tuple[str, ...]) -> str:
        """Returns a slot type's request for these GPUs.

        The constraint names UUIDs, since it cannot see a GPU's id. It has no space or comma, which would end it.
        """
        constraint = "||".join(f'DeviceUuid=="{gpus.uuids[id]}"' for id in ids)
        return f"gpus={len(ids)}:{constraint}".rstrip(":")

    lines = "".join(f"  COREPIN_GPUS_{number} = {request(ids)}\n" for number, ids in by_slot_type.items())
    offline, detected = (re.sub(r"[^\w/,-]", "?", text) for text in (gpus.offline, gpus.detected))
    return _GUARD.format(offline=offline, detected=detected, uuids="*".join(gpus.uuids.values()), lines=lines)
