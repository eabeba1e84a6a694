"""The node as a machine: the CPUs that HTCondor may use, and a Python for our programs."""

from __future__ import annotations

import glob
import os
import re
import sys
from dataclasses import replace

from .. import cpulist
from ..condor.environment import unit_property
from ..condor.processes import Process
from ..topology.cpuset import allowed_cpus
from ..topology.model import Cpus, Topology

OLDEST_PYTHON = 9


def as_htcondor_has_it(topology: Topology, startd: Process | None, outside_unit: Cpus) -> Topology:
    """The facts tell what Ansible's login may use. HTCondor's service may have other limits.

    Jobs that run outside the unit have the CPUs `outside_unit`. They leave its cpuset behind, but keep its mask.
    """
    allowed = outside_unit or (allowed_cpus(pid=startd.pid) if startd else None) or topology.allowed
    limits = unit_property("CPUAffinity" if outside_unit else "AllowedCPUs,CPUAffinity")
    for limit in filter(None, map(cpulist.parse, limits.splitlines())):
        allowed = allowed & limit or limit
    return replace(topology, allowed=allowed & topology.online)


def in_words(topology: Topology) -> str:
    counts = {
        "socket": topology.sockets,
        "NUMA node": topology.nodes,
        "core": topology.cores,
        "thread": topology.online,
    }
    return ", ".join(f"{len(members)} {noun}{'s' * (len(members) != 1)}" for noun, members in counts.items())


def reads_long_first_lines() -> bool:
    """Linux reads 255 bytes of a script's first line since 5.1, and 127 before."""
    return [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] >= [5, 1]


def system_python() -> str:
    """The interpreter for the node's programs: the system's, since Ansible's own may be private to root."""
    for path in ["/usr/bin/python3", *sorted(glob.glob("/usr/bin/python3.*"))]:
        version = re.fullmatch(r"python3\.(\d+)", os.path.basename(os.path.realpath(path)))
        if version and int(version[1]) >= OLDEST_PYTHON:
            return path
    return sys.executable
