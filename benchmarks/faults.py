"""How long a job takes to start while a user floods the service, and while the service is hung or gone."""

import os
import signal
import statistics
import tempfile
import time

from lab.mock_node import MockNode
from plugins.module_utils.rollout.machine import system_python


def report(node: MockNode, state: str, rounds: int, usual: float = 0) -> float:
    """Returns the median."""
    times, pinned = [], 0
    for _ in range(rounds):
        starter = node.starter()
        began = time.perf_counter()
        pinned += bool(starter.launch("/usr/bin/printenv", "COREPIN_CPUS"))
        times.append(time.perf_counter() - began)
        starter.end()
    median = statistics.median(times)
    print(
        f"{state:10}median {1000 * median:5.0f} ms  {median / (usual or median):5.1f} x   "
        f"longest {1000 * max(times):5.0f} ms   {pinned} of {rounds} pinned"
    )
    return median


def main() -> None:
    with tempfile.TemporaryDirectory() as directory, MockNode(directory, python=system_python()) as node:
        os.setpriority(os.PRIO_PROCESS, node.service.pid, -20)  # as its unit does
        usual = report(node, "answering", 200)
        with node.flooded():
            report(node, "flooded", 200, usual)
        node.service.send_signal(signal.SIGSTOP)
        report(node, "hung", 5, usual)
        os.unlink(node.socket)
        report(node, "gone", 5, usual)
