"""Finds what keeps a new job from starting, or from being pinned.

`corepin health`, `corepin status`, the metrics and the report all show these problems.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from ... import files, paths, switch
from ...condor import environment, processes, spellings, startd, tools
from ...plan import config_file
from ...policy import Policy
from ...restart import record, unit
from ...restart.states import RestartStage
from ..support.status import Level, NodeStatus, Problem

TIMEOUT_SECONDS = 5
MEND = "run corepin.htcondor.site"
# The report leaves out the problems with these codes. It has a finding of its own for each, or the site chose it.
STARTD_PROBLEM_CODES = ("restart_interrupted", "restarting", "restart_failed", "no_startd", "closed", switch.CODE)


def level_of(found: Iterable[Problem]) -> Level:
    """Returns the level of the worst of these problems, or OK if there is none."""
    return max((problem.level for problem in found), default=Level.OK)


def problems(node: NodeStatus | None, refusal: str = "") -> list[Problem]:
    """Returns all the node's problems. A check that fails is reported as a problem too.

    `node` is the service's snapshot. If the service gave none, `refusal` says why. HTCondor's configuration and slots
    are not checked if there is no snapshot, or if the snapshot has a `fault`.
    """
    found: list[Problem] = []
    try:
        if notice := switch.notice():
            found.append(Problem(Level.WARNING, switch.CODE, notice))
        stage, has_startd = unit.stage(), bool(processes.find_startd())
        found.extend(_restart_problems(stage, has_startd))
        found.extend(_service_problems(node, refusal))
        found.extend(_run_directory_problems())
        if node and not node.fault:
            found.extend(_htcondor_problems(node, is_open=has_startd and not stage.is_out_of_service))
    except Exception as error:
        found.append(Problem(Level.UNKNOWN, "check_failed", str(error)))
    return found


def _restart_problems(stage: RestartStage, has_startd: bool) -> Iterator[Problem]:
    """Yields a problem if a restart is under way, was interrupted or has failed, or if no startd runs."""
    last = record.load()
    if stage is RestartStage.STRANDED:
        message = f"the node is closed by a restart that was interrupted; {MEND}"
        yield Problem(Level.CRITICAL, "restart_interrupted", message)
    elif stage.is_out_of_service:
        detail = f": {last.message}" if last and last.message else ""
        yield Problem(Level.WARNING, "restarting", f"the node is closed for a restart{detail}")
    elif not has_startd:
        detail = f": {last.message}" if last and last.state.is_failure else ""
        yield Problem(Level.CRITICAL, "no_startd", f"no startd runs{detail}")
    elif last and last.state.is_failure and os.path.exists(paths.RESTART_MARK):
        message = f"a failed restart keeps the other nodes from restarting: {last.message}; {MEND}"
        yield Problem(Level.WARNING, "restart_failed", message)


def _service_problems(node: NodeStatus | None, refusal: str) -> Iterator[Problem]:
    """Yields the problems that the service reports, or its refusal to answer."""
    if fault := node.fault if node else refusal:
        yield Problem(Level.CRITICAL, "fault", f"jobs cannot be pinned: {fault}")
    if node and node.error:
        message = f"the service's last poll failed with {node.error}; see journalctl --unit corepin"
        yield Problem(Level.WARNING, "service_error", message)


def _run_directory_problems() -> Iterator[Problem]:
    """Yields a problem if the file system with the service's state is out of space or inodes."""
    directory = os.path.dirname(paths.RUN)
    space = os.statvfs(directory)
    if (space.f_blocks and not space.f_bfree) or (space.f_files and not space.f_ffree):
        message = (
            f"{directory} is full, so the service can neither save which CPUs jobs have nor tell HTCondor of a change"
        )
        yield Problem(Level.WARNING, "run_full", message)


def _htcondor_problems(node: NodeStatus, is_open: bool) -> Iterator[Problem]:
    """Yields the problems with the policy, HTCondor's configuration, the startd's slots and the jobs' cpusets.

    `is_open` says that a startd runs, and that no restart of ours has closed the node.
    """
    try:
        policy = Policy.loads(Path(paths.POLICY).read_text())
    except (OSError, ValueError) as error:
        yield Problem(Level.CRITICAL, "no_policy", f"jobs cannot be pinned once the service restarts: {error}; {MEND}")
        return
    yield from _configuration_problems(policy)
    if is_open and (cause := _why_closed(policy)):
        yield Problem(Level.WARNING, "closed", f"the node takes no jobs, since {cause}")
    if is_open and (cause := _why_resized(policy, node.capacity)):
        yield Problem(Level.WARNING, "resized", f"jobs may get too many CPUs or too few, since {cause}; {MEND}")
    asked = [job for job in node.jobs if job.origin == "wrapper" and job.cpus]
    if policy.expects_cpusets and asked and all(job.method == "mask" for job in asked):
        message = f"all jobs have masks, which they can widen, and no cpusets: {asked[0].reason}"
        yield Problem(Level.WARNING, "masks", message)


def _configuration_problems(policy: Policy) -> Iterator[Problem]:
    """Yields the problems that would keep a new starter from using our settings. It asks condor_config_val."""

    def unpinned(code: str, cause: str) -> Problem:
        return Problem(Level.CRITICAL, code, f"jobs start unpinned or not at all, since {cause}")

    if (ours := files.text_of(policy.config_file)) is None:
        yield unpinned("config_gone", f"{policy.config_file} is gone; {MEND}")
        return
    ask = partial(tools.run, "condor_config_val", directory=policy.condor_bin, variables=environment.of_daemons())
    try:
        answer = ask("-subsystem", "STARTER", "-macro", "$(USER_JOB_WRAPPER)\n$(EXECUTE)\n$(COREPIN_WHY_NOT)")
        hiding = list(spellings.hiding(ours, ask("-subsystem", "STARTD", "-dump")))
    except tools.CondorError as error:
        yield unpinned("config_unreadable", str(error))
        return
    wrapper, execute, why_not = answer.split("\n")[:3]
    if hiding:
        hides_wrapper = "USER_JOB_WRAPPER" in map(spellings.plain, hiding)
        cause = f"the site has added {', '.join(hiding)} after the last run, which hides our setting; {MEND}"
        yield unpinned("hidden", cause) if hides_wrapper else Problem(Level.WARNING, "hidden", cause)
        if hides_wrapper:
            return
    if wrapper != paths.WRAPPER and (why_not or not switch.notice()):
        cause = f"{why_not} ({wrapper})" if why_not else f"starters do not use our wrapper ({wrapper}); {MEND}"
        yield unpinned("no_wrapper", cause)
    elif execute.rstrip("/") not in policy.execute_dirs:
        yield unpinned("execute_moved", f"EXECUTE has become {execute}; {MEND}")


def _why_closed(policy: Policy) -> str:
    """Returns why the startd takes no jobs, or "" if it does take jobs or cannot be asked.

    A START that refers to the job may be false without one, so such a START does not count as closed.
    """
    is_open = 'Draining =!= true && (Start =!= false || regexp("TARGET", unparse(Start), "i"))'
    with suppress(tools.CondorError):
        ask = partial(startd.slot_ads, policy.startd_address_file, ["Name", "Draining"], policy.condor_bin)
        if not ask(TIMEOUT_SECONDS, constraint=f"DynamicSlot =!= true && {is_open}"):
            return "it is being drained" if any(ad.is_true("Draining") for ad in ask()) else "the site's START is false"
    return ""


def _why_resized(policy: Policy, capacity: int) -> str:
    """Returns how the startd's count of CPUs differs from the planned one, or "" if it does not.

    A count that equals the service's `capacity` is no difference either. That number follows CPUs that go offline or
    online, which the planned count does not. The result is also "" if the startd cannot be asked.
    """
    texts = (files.text_of(path) or "" for path in (policy.config_file, paths.HOLDOVER_CONFIG))
    planned = [found.get("num_cpus") for found in map(config_file.record_in, texts) if found]
    with suppress(tools.CondorError):
        for ad in startd.slot_ads(policy.startd_address_file, ["TotalCpus"], policy.condor_bin, TIMEOUT_SECONDS)[:1]:
            if planned and (offered := ad.integer("TotalCpus")) not in (capacity, *planned):
                return f"the startd offers {offered} slot CPUs, and the last run planned {planned[0]}"
    return ""
