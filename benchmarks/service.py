"""The service on 768 CPUs: a burst of starts, and what it costs while idle."""

import os
import tempfile
import time
from pathlib import Path

from lab import mock_node
from lab.mock_node import MockNode
from plugins.module_utils import cpulist
from plugins.module_utils.rollout.machine import system_python
from tests.machines import Machine

STARTS = 256
IDLE_SECONDS = 20
JOB = ("/bin/sh", "-c", "echo $COREPIN_CPUS; exec sleep 600")


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def report_idle(pid: int, state: str) -> None:
    before = cpu_seconds(pid)
    time.sleep(IDLE_SECONDS)
    print(
        f"idle, {state}: {(cpu_seconds(pid) - before) / IDLE_SECONDS:.3%} of a CPU, {resident_mb(pid):.1f} MB resident"
    )


def main() -> None:
    machine = Machine(sockets=2, nodes=4, l3s=24, cores=192)
    with (
        tempfile.TemporaryDirectory() as directory,
        MockNode(directory, machine, system_python(), fill="balance") as node,
    ):
        os.setpriority(os.PRIO_PROCESS, node.service.pid, -20)  # as its unit does
        node.status()
        report_idle(node.service.pid, "no jobs")

        starters = [node.starter(3) for _ in range(STARTS)]
        began = time.monotonic()
        for starter in starters:
            starter.send(mock_node.first_line, [node.wrapper, *JOB], {})
        masks = [cpulist.parse(starter.result()) for starter in starters]
        shared = sum(map(len, masks)) - len(frozenset().union(*masks))
        print(
            f"{STARTS} starts at once: {time.monotonic() - began:.1f} s in all, "
            f"{masks.count(frozenset())} timed out, {shared} CPUs given twice"
        )
        node.status()  # a stubbed mask shows only once the service has set it itself
        report_idle(node.service.pid, f"{STARTS} jobs")
        node.set_policy(fill="balance", lend_cpus="anywhere")
        node.status()
        report_idle(node.service.pid, f"{STARTS} jobs, with lending")
