"""Holds every question that a restart asks of HTCondor's daemons, and everything that it does to them.

The gate is the set of config files that close the old startd to new jobs; see gate.py.
"""

from __future__ import annotations

import signal
import time
from contextlib import suppress

from ..condor import classad, processes, scratch, startd, tools
from ..condor.processes import Process
from . import gate
from .collector import CollectorMessenger
from .line import Turn
from .record import Record

DRAIN_REASON = "corepin restart"
SETTLED_SECONDS = 5  # A startd that rejects its configuration exits sooner than this.


def now() -> float:
    """Returns the seconds since boot. Unlike the time of day, this clock never jumps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Daemons:
    """A Daemons object stands for the startd that is to be restarted, its master, and the startd that follows."""

    def __init__(self, record: Record) -> None:
        self._record, self._order = record, record.order
        self._old_startd, self._master = (Process(*identity, "", 0, 0) for identity in (record.startd, record.master))

    def new_turn(self) -> Turn:
        """Returns a new Turn, with which this node can wait in the line for restarts."""
        messenger = CollectorMessenger(self._record, self.reconfigure_master)
        return Turn(startd.machine(self._order.address_file), self._order.limit, messenger)

    def is_closed_by_hand(self) -> bool:
        """Returns whether an admin has set START with `condor_config_val -rset`, which a restart would forget."""
        return startd.is_set_at_run_time(self._order.address_file, "START")

    def has_exited(self) -> bool:
        """Returns whether the old startd has exited."""
        return not self._old_startd.alive

    def signal(self, number: signal.Signals) -> None:
        """Sends a signal to the old startd."""
        self._old_startd.send(number)

    def reconfigure_master(self) -> None:
        self._master.send(signal.SIGHUP)

    def is_closed(self) -> bool:
        """Returns whether START is false in every slot."""
        return not startd.slot_ads(self._order.address_file, ["Name"], constraint="Start =!= false")

    def has_jobs(self) -> bool:
        return bool(processes.starters(self._old_startd))

    def drain_would_evict(self) -> bool:
        """Returns whether a drain would evict a job, although gate.py sets a very long retirement time.

        A drain evicts a job that has a retirement time of its own, as nice_user gives. It also evicts every job of a
        startd whose last drain was cancelled just as it ended, since such a startd ignores the gate's time.

        A job whose ad cannot be read counts as one that would be evicted.
        """
        ignores_the_gate = f"MaxJobRetirementTime =!= {gate.SETTINGS['MAXJOBRETIREMENTTIME']}"
        if startd.slot_ads(self._order.address_file, ["Name"], constraint=ignores_the_gate):
            return True
        starters = processes.starters(self._old_startd)
        ads = (scratch.read_ad(self._order.execute_dirs, starter.pid, ".job.ad").ad for starter in starters)
        return not all(ad and not ad.raw("MaxJobRetirementTime") for ad in ads)

    def drain_reason(self) -> str | None:
        """Returns the reason that was given for the node's drain, or None if it is not draining."""
        ads = startd.slot_ads(self._order.address_file, ["Name", "DrainReason"], constraint="Draining =?= true")
        return ads[0].string("DrainReason") if ads else None

    def drain(self) -> None:
        """Starts a graceful drain, at whose end the startd restarts."""
        self._condor_drain("-graceful", "-restart-on-completion", "-reason", DRAIN_REASON)

    def cancel_drain(self) -> None:
        self._condor_drain("-cancel")

    def is_stopped_by_admin(self) -> bool:
        """Returns whether someone has stopped the startd with condor_off, or has stopped all of HTCondor."""
        if not self._master.alive:
            return True
        with suppress(tools.CondorError):
            return any(ad.string("STARTD") == "Hold" for ad in classad.split(tools.run("condor_who", "-quick")))
        return False

    def new_startd_answers(self) -> bool:
        with suppress(tools.CondorError):
            return bool(processes.find_startd() and startd.slot_ads(self._order.address_file, ["Name"]))
        return False

    def new_startd_stays_up(self) -> bool:
        """Returns whether a startd has run for so long that it must have accepted its configuration."""
        new = processes.find_startd()
        return bool(new and processes.age(new) > SETTLED_SECONDS)

    def exit_marker(self) -> object:
        """Returns a marker that changes whenever a child of the master, such as a new startd, exits.

        The marker is None until the master has seen the old startd exit.
        """
        if self._old_startd.pid in processes.child_pids(self._master.pid):
            return None
        return processes.child_exit_marker(self._master)

    def _condor_drain(self, *arguments: str) -> None:
        tools.run("condor_drain", *arguments, startd.address(self._order.address_file))
