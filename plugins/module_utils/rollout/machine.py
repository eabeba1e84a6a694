"""Finds out about the node as a machine: the CPUs that HTCondor may use, and a Python for our programs."""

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
from ..wording import counted

OLDEST_PYTHON = 9  # the minor version of Python 3


def as_htcondor_has_it(topology: Topology, startd: Process | None, outside_unit: Cpus) -> Topology:
    """Returns the topology with the CPUs that HTCondor's jobs may use as its allowed CPUs.

    The given topology allows the CPUs that Ansible's login may use, but condor.service may have other limits.
    `outside_unit` is empty unless the jobs' cgroups are outside that systemd unit, and then holds their CPUs. Such jobs
    are free of the unit's AllowedCPUs, but still inherit its CPUAffinity.
    """
    allowed = outside_unit or (allowed_cpus(pid=startd.pid) if startd else None) or topology.allowed
    limits = unit_property("CPUAffinity" if outside_unit else "AllowedCPUs,CPUAffinity")
    for limit in filter(None, map(cpulist.parse, limits.splitlines())):
        allowed = allowed & limit or limit
    return replace(topology, allowed=allowed & topology.online)


def describe(topology: Topology) -> str:
    """Returns the hardware in words, such as "1 socket, 2 NUMA nodes, 8 cores, 16 threads"."""
    counts = {
        "socket": topology.sockets,
        "NUMA node": topology.nodes,
        "core": topology.cores,
        "thread": topology.online,
    }
    return ", ".join(counted(len(members), noun) for noun, members in counts.items())


def reads_long_first_lines() -> bool:
    """Returns whether the kernel reads 255 bytes of a script's #! line. Before Linux 5.1 it reads 127."""
    return [int(number) for number in re.findall(r"\d+", os.uname().release)[:2]] >= [5, 1]


def system_python() -> str:
    """Returns the path of the Python that is to run the node's programs.

    A Python in /usr/bin that is new enough is preferred, since the one that Ansible uses may be private to root.
    """
    for path in ["/usr/bin/python3", *sorted(glob.glob("/usr/bin/python3.*"))]:
        version = re.fullmatch(r"python3\.(\d+)", os.path.basename(os.path.realpath(path)))
        if version and int(version[1]) >= OLDEST_PYTHON:
            return path
    return sys.executable
