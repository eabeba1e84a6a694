"""Carries out a node's plan, in one process and under one lock, so that two runs cannot mix their steps.

NodePlan, in node_plan.py, explains outdated, surplus and lapsed files. restart/line.py explains the line of restarts.
"""

from __future__ import annotations

import fcntl
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from .. import files, paths
from ..condor import processes
from ..plan import config_file
from ..restart import fallback, gate, unit
from ..restart.record import Record
from ..restart.states import RestartStage, State
from . import installation, pinning, reconfig
from .node_plan import STOCK, NodePlan


class StalePlan(Exception):
    """StalePlan is raised if another run or a restart has changed the node since the plan was made."""


def apply(plan: NodePlan, programs: Mapping[str, bytes], programs_only: bool = False) -> None:
    """Makes the node as the plan says, or raises StalePlan if its files have changed since the plan was made.

    `programs` has the content of our programs, by path. With `programs_only`, HTCondor's configuration is left alone.
    Each new job reads the config files by itself, so the wrapper is installed before they name it, and removed after.

    It may call off a restart or carry on a stranded one, but only `join_line` begins a new one.
    """
    with _locked():
        if plan.service.wanted:
            pinning.call_off_retirement()
        if installation.fingerprints(plan.config_file) != plan.installed:
            raise StalePlan
        if programs_only:
            pinning.install(plan, programs)
            return
        previous = {path: files.text_of(path) for path in files.existing(paths.POLICY)}
        previous[plan.config_file] = files.text_of(plan.config_file)
        # A restart that has begun since the plan was made may be using the lapsed files, so they then stay.
        if unit.stage() is RestartStage.NONE or plan.restart.stage.is_out_of_service:
            files.remove(*plan.lapsed)
            if paths.RESTART_MARK in plan.lapsed and (master := processes.find_master()):
                # The master's ad loses the mark of a failed restart, so the line moves again.
                master.send(signal.SIGHUP)
        if plan.restart.must_call_off:
            _call_off_restart(plan, programs)
        if plan.service.wanted:
            pinning.install(plan, programs)
        _configure(plan, previous)
        if plan.service.wanted:
            files.remove(*plan.surplus)
        else:
            pinning.remove(plan, programs)
        if plan.restart.order and unit.stage() is RestartStage.STRANDED:
            unit.start(plan.service.python, programs[paths.RESTARTER], plan.restart.order)
        if plan.mode == STOCK and unit.stage() is RestartStage.NONE:
            files.remove(paths.RESTART_OUTCOME)


def join_line(plan: NodePlan, program: bytes) -> None:
    """Puts the node in line for its restart, under the plan's orders.

    A node that is in line already leaves it and joins anew. `program` is the content of the restart's program.

    Raises StalePlan if the startd has restarted since the plan was made, or if another run has replaced the plan's
    settings, or if the node's turn has already come.
    """
    with _locked():
        startd, digest = processes.find_startd(), config_file.digest_in(files.text_of(plan.config_file) or "")
        is_as_planned = startd and plan.running and startd.pid == plan.running.pid and digest == plan.digest
        if is_as_planned:
            unit.leave_line()
        if not (is_as_planned and plan.restart.order and unit.stage() is RestartStage.NONE):
            raise StalePlan
        unit.start(plan.service.python, program, plan.restart.order)


@contextmanager
def _locked() -> Iterator[None]:
    """Holds the lock that keeps other runs off this node. Only root can open its file, so no job can hold it."""
    while True:
        lock = os.open(paths.LOCK, os.O_CREAT | os.O_WRONLY, 0o600)
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.fstat(lock).st_nlink:  # A file without links was deleted by the lock's last holder, and locks nothing.
            break
        os.close(lock)
    try:
        yield
    finally:
        files.remove(paths.LOCK)
        os.close(lock)


def _call_off_restart(plan: NodePlan, programs: Mapping[str, bytes]) -> None:
    """Calls off a restart that is in line, under way or stranded, and waits a while for it to end."""
    unit.leave_line()
    if unit.is_running():
        unit.ask_to_call_off()
    elif plan.restart.order and unit.stage() is RestartStage.STRANDED:
        unit.start(plan.service.python, programs[paths.RESTARTER], plan.restart.order, call_off=True)
    unit.follow(unit.CALL_OFF_SECONDS)


def _configure(plan: NodePlan, previous: fallback.Texts) -> None:
    """Brings HTCondor's config files up to date and has the startd read them, unless it has them already.

    The node first leaves the line of restarts. If the startd dies of the files, this restores the `previous` ones,
    stops the pool's line, and raises reconfig.StartdDied.
    """
    outdated = [path for path in plan.outdated if path in plan.configs]
    surplus = [path for path in plan.surplus if path in (*plan.configs, paths.HOLDOVER_POLICY)]
    if not (outdated or surplus or plan.needs_reconfig):
        return
    unit.leave_line()  # Otherwise a startd that dies of the new files could not be told from one whose turn has come.
    for path in outdated:
        files.write(path, plan.texts[path].encode())
    files.remove(*surplus)
    try:
        reconfig.reconfigure(plan.address_file, plan.digest)
    except reconfig.StartdDied as error:
        fallback.restore(previous)
        message = f"{error} The node has its previous configuration back."
        with suppress(OSError):
            Record(State.REJECTED, message, rejected=plan.digest).save()
            if master := processes.find_master():
                gate.mark(plan.config_file, master.pid, gate.HAS_REJECTED)
                master.send(signal.SIGHUP)
        raise reconfig.StartdDied(message) from None
