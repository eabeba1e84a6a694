"""A run that changes nothing, beside `ansible -m setup`. The hosts are aliases of a lab's two real execute nodes."""

import os
import re
import subprocess
import tempfile
import time
from typing import NamedTuple

SIZES = (20, 200)
SITE = ["ansible-playbook", "corepin.htcondor.site"]
SETUP = ["ansible", "htcondor_execute", "--module-name", "setup"]
# Without the lab's cache of compiled modules.
AS_A_REAL_NODE = ["ansible", "all", "--module-name", "file", "--args", "path=/root/.local state=absent"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the controller and its workers
    peak_mb: float
    output: str


def measure(command: list[str], hosts: int) -> Cost:
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as inventory:
        inventory.write("[htcondor_execute]\n")
        inventory.writelines(f"host{number} ansible_host=node{1 + number % 2}\n" for number in range(hosts))
        inventory.flush()
        began = time.monotonic()
        process = subprocess.Popen(
            [*command, "--inventory", inventory.name], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or re.search(r"changed=[1-9]", output):
        raise RuntimeError(f"{command} failed, or changed something:\n{output[-3000:]}")
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def main() -> None:
    for command in (["molecule", "create"], AS_A_REAL_NODE, SITE):
        subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    calls = measure([*SITE, "-vvv"], hosts=1).output.count("SSH: EXEC ssh")
    print(f"ssh calls to a host that needs no change: {calls}")
    print("hosts  site    setup   ratio  controller CPU per host  peak memory  (of setup)")
    for hosts in SIZES:
        site, setup = measure(SITE, hosts), measure(SETUP, hosts)
        print(
            f"{hosts:<7}{site.seconds:5.0f} s {setup.seconds:5.0f} s  {site.seconds / setup.seconds:4.1f}   "
            f"{site.cpu_seconds / hosts:6.2f} s{'':17}{site.peak_mb:4.0f} MB      {setup.peak_mb:4.0f} MB"
        )
