"""Has the startd read its files again, and proves that it did."""

from __future__ import annotations

import os
import signal
import time

from ..condor import processes
from ..condor.tools import CondorError
from ..restart import unit
from ..restart.states import RestartStage
from . import live

TIMEOUT_SECONDS = 60


class StartdDied(CondorError):
    """StartdDied is raised if the startd exits on reading the new configuration."""


def reconfigure(address_file: str, digest: str, timeout: float = TIMEOUT_SECONDS) -> None:
    """Has the startd read its configuration again, and waits until its ad shows `digest`.

    A stopped startd is left stopped. This sends a signal, which needs none of the rights that `condor_reconfig` does.
    Raises StartdDied if the startd exits, unless a restart has begun. Raises CondorError if the digest has not
    appeared after `timeout` seconds.
    """
    process = processes.find_startd()
    if not process:
        return
    is_restarting = unit.stage() is not RestartStage.NONE
    for each in processes.startds_of_same_master(process):
        os.kill(each.pid, signal.SIGHUP)
    deadline = time.monotonic() + timeout
    while True:
        startd = live.read(address_file, timeout)
        if not startd or not process.alive:
            if is_restarting:  # The restart will find out whether the next startd accepts the files.
                return
            raise StartdDied("The startd stopped on reading the new configuration. Its StartLog tells why.")
        if startd.config_digest == digest:
            return
        if time.monotonic() > deadline:
            raise CondorError(
                f"The startd runs, and has rejected nothing, but after {timeout:g} s its CorepinConfig is "
                f"{startd.config_digest or 'not set'} instead of {digest or 'gone'}. It may read other files than "
                "condor_config_val does, or another tool may have changed ours. The new files stay in place."
            )
        time.sleep(0.2)
