"""Installs the wrapper and its service on a node, and removes them.

The wrapper is not removed at once, but retired: it only passes jobs on until the starters that may need it have ended.
NodePlan, in node_plan.py, explains outdated and surplus files.
"""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress

from .. import files, paths, service_client, systemd
from ..condor import processes
from ..condor.tools import CondorError
from .node_plan import NodePlan

NOBODY = 65534
START_SECONDS = 60
UNITS = {paths.SOCKET_UNIT: "corepin.socket", paths.SERVICE_UNIT: "corepin.service"}
# This script waits for the pids in $2 to end, and then removes $0 and $1. systemd turns $$ into $.
_RETIRE = 'for pid in $$2; do tail --pid="$$pid" -f /dev/null; done; rm -rf "$$0" "$$1"'


def install(plan: NodePlan, programs: Mapping[str, bytes]) -> None:
    """Writes the outdated files of the wrapper and the service.

    A new wrapper is tried out first. The service is restarted if its program or systemd units have changed, or if it is
    not ready.
    """
    contents = {**{path: text.encode() for path, text in plan.texts.items()}, **programs}

    def write(wanted: Iterable[str]) -> list[str]:
        """Writes those of these files that are outdated, and returns their paths."""
        outdated = [path for path in wanted if path in plan.outdated]
        for path in outdated:
            files.write(path, contents[path])
        return outdated

    if plan.service.metrics_dir:
        os.makedirs(plan.service.metrics_dir, exist_ok=True)
    write([paths.HOLDOVER_POLICY, paths.POLICY])  # The service notices changes of these files by itself.
    if paths.WRAPPER in plan.outdated:
        _try_wrapper(programs[paths.TRIAL_WRAPPER])
    written = write([*paths.HELPER_FILES, plan.service.stand_in, paths.WRAPPER])
    if paths.ATTRIBUTES_JOB in written:
        _end_attributes_job()
    if (units := write([paths.COMMAND, *UNITS])) or not plan.service.ready:
        _start_service(with_socket=paths.SOCKET_UNIT in units or not plan.service.ready)


def remove(plan: NodePlan, programs: Mapping[str, bytes]) -> None:
    """Retires the wrapper, stops and disables the service, and removes the plan's surplus files."""
    if plan.service.must_retire:
        _retire_wrapper(programs[paths.WRAPPER])
    units = [name for path, name in UNITS.items() if path in plan.surplus]
    if units:
        systemd.control("disable", "--now", *units)
    files.remove(*plan.surplus)
    with suppress(OSError):  # The directory stays if it still has a holdover in it.
        os.rmdir(paths.RUN)
    if units:
        systemd.control("daemon-reload")


def call_off_retirement() -> None:
    """Stops the systemd unit that an earlier removal has left to delete the wrapper, if it still runs."""
    if os.path.exists(paths.RETIRING):
        with suppress(systemd.SystemdError):  # it has just ended
            systemd.control("stop", os.path.basename(paths.RETIRING))


def _start_service(with_socket: bool) -> None:
    """Enables and restarts the service, and raises CondorError unless it then answers.

    The restart harms no job, since the service has saved each job's CPUs, and a job that starts in the gap tries again.
    """
    systemd.control("enable", *UNITS.values())
    units = ["corepin.socket", "corepin.service"] if with_socket else ["corepin.service"]
    systemd.control("restart", *units)
    try:
        service_client.ask(paths.SOCKET, "check", START_SECONDS)
    except service_client.Refusal as refusal:
        raise CondorError(f"The pinning service does not start: {refusal}. See journalctl --unit corepin.") from None


def _end_attributes_job() -> None:
    """Ends our startd cron job, so that the startd starts it again from its new script.

    The job never ends by itself, and would otherwise go on running the old script.
    """
    startd = processes.find_startd()
    for each in processes.startds_of_same_master(startd) if startd else ():
        for child in processes.children(each.pid):
            if child.name == os.path.basename(paths.ATTRIBUTES_JOB):
                child.send(signal.SIGTERM)


def _try_wrapper(program: bytes) -> None:
    """Runs /bin/true through this new wrapper as the user nobody, and raises CondorError if that fails."""
    files.write(paths.TRIAL_WRAPPER, program)
    try:
        command = [paths.TRIAL_WRAPPER, "/bin/true"]
        subprocess.run(command, check=True, cwd="/", user=NOBODY, group=NOBODY, extra_groups=[], capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        stderr = os.fsdecode(getattr(error, "stderr", b"")).strip()
        raise CondorError(f"An ordinary user cannot start a job through the wrapper: {stderr or error}") from None
    finally:
        files.remove(paths.TRIAL_WRAPPER)


def _retire_wrapper(pass_through_wrapper: bytes) -> None:
    """Replaces the wrapper with one that only passes jobs on, and removes it once the running starters end.

    A starter keeps the configuration that it began with, and may need the wrapper hours later. So a transient systemd
    unit does the waiting.
    """
    files.write(paths.WRAPPER, pass_through_wrapper)
    if starters := " ".join(str(each.pid) for each in processes.everything() if each.name == "condor_starter"):
        command = ["/bin/sh", "-c", _RETIRE, paths.WRAPPER, paths.HELPERS, starters]
        systemd.run(paths.RETIRING, f"Remove {paths.WRAPPER} once its starters have ended", command)
    else:
        files.remove(paths.WRAPPER, paths.HELPERS)
