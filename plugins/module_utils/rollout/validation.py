"""Refuses what would not work on a node. HTCondor's own parser checks our file among the site's files.

A trial is the node's configuration as it would be with a new text in our file. condor/two_readings.py explains how
HTCondor comes to read that file a second time.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping

from .. import paths
from ..condor import spellings
from ..condor.config import Config
from ..condor.site_wrapper import pins_by_itself
from ..condor.tools import CondorError
from ..plan import config_file, job_start
from ..plan.errors import PlanError
from ..plan.planner import Plan, Settings
from ..restart import record
from . import expressions, holdover

OLDEST_HTCONDOR = 23


class Rejected(CondorError):
    """Rejected is raised for settings that this node's startd has already died of."""


def require_version(config: Config) -> None:
    """Raises CondorError if the node's HTCondor is too old."""
    version = config.get("CONDOR_VERSION")
    if int(version.partition(".")[0] or OLDEST_HTCONDOR) < OLDEST_HTCONDOR:
        raise CondorError(f"This node has HTCondor {version}. Upgrade it to {OLDEST_HTCONDOR}.0 or later first.")


def require_not_rejected(plan: Plan) -> None:
    """Raises Rejected if this node's record shows that its startd has died of these very settings.

    Without this check, each run would try the settings on another node.
    """
    last = record.load()
    if last and last.rejected == plan.digest:
        raise Rejected(
            "The startd rejected these settings; its StartLog tells why. "
            f"Change them or, once the cause is mended, delete {paths.RESTART_OUTCOME} on the node."
        )


def require_no_pinning_wrapper(site_knobs: Config) -> None:
    """Raises PlanError if the site has a USER_JOB_WRAPPER that pins jobs by itself."""
    for name, knob in site_knobs.knobs.items():
        if name.endswith("USER_JOB_WRAPPER") and os.path.isfile(knob.value) and pins_by_itself(knob.value):
            cause = f"the site's {name}, {knob.value}, pins jobs by itself, which would fail inside a job's cpuset"
            raise PlanError("affinity", "wrapper", f"{cause}; take that out, have it use $COREPIN_CPUS, or choose none")


def checked_config(plan: Plan, installed: Config, holdover_file: str = paths.HOLDOVER_CONFIG) -> tuple[str, list[str]]:
    """Returns the text of our file and any warnings, and raises an error if our settings would not take effect.

    If we build on the site's values, or its files replace ours, the text makes HTCondor read the file again after the
    site's files. Where the site's configuration prevents that, the text is for a single reading.
    """
    sizing, own_file = holdover.sizing_of(plan.capacity, plan.slots), installed.own_file
    expressions.require_numbers(plan.settings, installed)
    text = config_file.render(plan.settings, sizing, holdover_file, gpu_guard=plan.gpu_guard)
    with installed.trial(text) as trial:
        replaced = _overrides(plan.settings, trial, own_file)
        replaced.pop("USER_JOB_WRAPPER", None)  # It is set by `plan.after_site`, which this trial lacks.
        if not (plan.after_site or replaced):
            _require_effect(plan, trial, own_file)
            return text, []
    # A text for two readings is tried first, if the order of the site's files allows it. None stands for one reading.
    for read_again_from in [own_file, None] if installed.reads_directories_first else [None]:
        text = config_file.render(
            plan.settings, sizing, holdover_file, plan.after_site, read_again_from, replaced, plan.gpu_guard
        )
        with installed.trial(text) as trial:
            # The second reading empties CorepinFault, so any other value shows that the site's files have prevented it.
            if read_again_from and trial.get("CorepinFault") != '""':
                continue
            _require_effect(plan, trial, own_file)
            break
    return text, [*_warn_of_replaced_lines(plan, replaced), *_warn_of_lost_policy(plan, trial)]


def _warn_of_replaced_lines(plan: Plan, replaced: Mapping[str, str]) -> Iterator[str]:
    """Yields a warning if our second reading overrules lines that the site has put after our file.

    The site may have meant those lines to win. `replaced` is the result of `_overrides` for a single reading. Knobs
    that we only add to, and names with a prefix such as STARTD, give no warning.
    """
    if causes := [cause for knob, cause in replaced.items() if "." not in knob and not _extends(knob, plan.settings)]:
        yield f"our settings replace these lines of the site's: {'; '.join(causes)}"


def _warn_of_lost_policy(plan: Plan, config: Config) -> Iterator[str]:
    """Yields a warning if a file of the site's removes what we have added to START or STARTD_CRON_JOBLIST.

    Jobs are still pinned in that case, but the startd does not learn when they cannot be.
    """
    lost = "; ".join(
        f"{knob} in {config.knobs[knob].origin}"
        for knob, mark in job_start.MARKS.items()
        if mark in plan.after_site and mark not in config.get(knob)
    )
    if lost:
        yield (
            f"the site's lines replace ours, so the startd will not learn when jobs cannot be pinned: {lost}. "
            "Move those lines to a file that HTCondor reads earlier."
        )


def require_effect(plan: Plan, text: str, installed: Config) -> None:
    """Raises an error unless our settings take effect, given a `text` that HTCondor reads only once."""
    with installed.trial(text) as trial:
        _require_effect(plan, trial, installed.own_file)


def _require_effect(plan: Plan, trial: Config, own_file: str) -> None:
    """Raises CondorError if the trial configuration overrides one of our settings, or has another NUM_CPUS."""
    if overruled := _overrides(plan.settings | _policy_under_site_spellings(plan, trial), trial, own_file).values():
        raise CondorError(
            f"The site's configuration would override {own_file}: {'; '.join(overruled)}. "
            "Remove those lines, or move them to a file that HTCondor reads earlier."
        )
    counted = trial.integer("NUM_CPUS") or trial.integer("DETECTED_CPUS")
    if counted != plan.capacity.num_cpus:
        raise CondorError(
            f"HTCondor would count {counted} slot CPUs on this node, not {plan.capacity.num_cpus}. "
            "Set execute_node_cpu_count to measured."
        )


def _policy_under_site_spellings(plan: Plan, config: Config) -> dict[str, str]:
    """Returns our settings of the startd's policy, such as START, under the site's other names for those knobs.

    STARTD.START is such a name; see condor/spellings.py. A name that has no value in `config` is left out.
    """
    return spellings.repeated(config_file.policy_in(plan.settings), filter(config.get, plan.spellings))


def _overrides(settings: Settings, config: Config, own_file: str) -> dict[str, str]:
    """Returns the knobs among our settings that would not take effect, each with a phrase that says why."""
    causes = {}
    for name, wanted in settings.items():
        found = config.knobs.get(name.upper())
        if found is None or found.origin.startswith((f"{own_file},", paths.HOLDOVER_CONFIG)):
            continue
        if _extends(name, settings):
            holds = _words(str(wanted).replace(f"$({name})", "")) <= _words(found.value)
        else:
            holds = found.value.lower() == str(wanted).lower()
        if not holds:
            causes[name] = f"{name} is set to {found.value!r} in {found.origin}"
    return causes


def _extends(knob: str, settings: Settings) -> bool:
    """Returns whether our setting of this knob adds to the site's value, and does not replace it."""
    return f"$({knob})" in str(settings[knob])


def _words(value: str) -> set[str]:
    return set(re.findall(r"\w+", value.lower()))
