"""Has the startd read its files again, and proves that it did."""

from __future__ import annotations

import os
import signal
import time

from ..condor import processes
from ..condor.tools import CondorError
from . import live


def reconfigure(address_file: str, digest: str, patience: float) -> bool:
    """Whether a startd runs. A signal needs none of the rights that `condor_reconfig` does."""
    process = processes.find_startd()
    if not process:
        return False
    for each in processes.startds_beside(process):
        os.kill(each.pid, signal.SIGHUP)
    deadline = time.monotonic() + patience
    while True:
        startd = live.read(address_file, patience)
        if not startd or not process.alive:
            raise CondorError("The startd stopped on reading the new configuration. Its StartLog tells why.")
        if startd.config_digest == digest:
            return True
        if time.monotonic() > deadline:
            raise CondorError(f"The startd does not advertise the new configuration after {patience:g} s.")
        time.sleep(0.2)
