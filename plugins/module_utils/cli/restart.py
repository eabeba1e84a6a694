"""`corepin restart` carries out the restart of the startd that a playbook run has ordered."""

from __future__ import annotations

import argparse
import signal

from ..restart import record, unit
from ..restart.daemons import Daemons
from ..restart.program import Restarter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds no arguments, since the command reads its orders from the restart's record."""


def run(args: argparse.Namespace) -> int:
    """Carries the restart through to its end. SIGTERM asks it to call the restart off."""
    signal.signal(signal.SIGTERM, lambda *_: unit.ask_to_call_off())
    stored = record.load()
    if not stored or not stored.order.config_file:
        raise ValueError("no restart is ordered; set execute_node_restart and run corepin.htcondor.site")
    Restarter(stored, Daemons(stored)).run()
    return 0
