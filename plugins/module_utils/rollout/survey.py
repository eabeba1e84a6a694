"""Works out all that a run would do to this node, and changes nothing."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import paths
from ..condor.config import Config
from ..condor.tools import CondorError
from ..plan import config_file, planner
from ..plan.capacity import size
from ..plan.options import Options
from ..plan.planner import Plan
from ..plan.site import Site
from ..policy import Policy
from ..topology.model import Topology
from . import holdover, installation, live, machine, site

OLDEST_HTCONDOR = 23
DOCKER_WARNING = "this node offers Docker; docker-universe jobs bypass the wrapper and run unpinned"


def survey(topology: Topology, options: Options) -> dict[str, Any]:
    installed = Config()
    _require_version(installed)
    address_file = installed.get("STARTD_ADDRESS_FILE")
    startd = live.read(address_file)
    topology = machine.as_htcondor_has_it(topology, startd.process if startd else None)
    with installed.trial("") as without_us:
        theirs = site.read(without_us)
    present = options.state == "present"
    plan = _plan(topology, options, theirs, installed) if present else _stock_plan(topology, theirs)
    owed = startd.differences(plan.capacity.num_cpus, plan.slots, options.slots != "keep") if startd else []
    # Each in the order of writing: a holdover must be in place before what it holds back.
    configs: dict[str, str] = {}
    policies: dict[str, str] = {}
    if present and startd and owed:
        held = holdover.in_force(topology, startd, map(_text, [paths.HOLDOVER_CONFIG, installed.own_file]))
        configs[paths.HOLDOVER_CONFIG] = holdover.config(topology, options, plan, held, startd.process.pid)
        policy = replace(planner.policy(topology, options, *held), startd_pid=startd.process.pid)
        policies[paths.HOLDOVER_POLICY] = _with_site(policy, without_us).dumps()
    if present:
        record = holdover.record(plan.capacity, plan.slots)
        configs[installed.own_file] = config_file.render(plan.settings, record, paths.HOLDOVER_CONFIG)
        _validate(plan, configs[installed.own_file], installed)
        policy = planner.policy(topology, options, plan.capacity, plan.slots)
        policies[paths.POLICY] = _with_site(policy, without_us).dumps()
    pins = present and options.affinity == "wrapper"
    digest = config_file.digest(plan.settings) if present else ""
    return {
        "name": installed.get("FULL_HOSTNAME"),
        "state": options.state,
        "affinity": options.affinity,
        "settings": plan.settings,
        "job_cpus": sorted(plan.capacity.cpus),
        "num_cpus": plan.capacity.num_cpus,
        "notes": plan.warnings + [DOCKER_WARNING] * bool(pins and startd and startd.offers_docker),
        "paths": {"config": installed.own_file, **installation.PATHS},
        "files": {"config": _pairs(configs), "policy": _pairs(policies)},
        "installed": installation.fingerprints(installed.own_file),
        "missing_directories": installation.missing_directories(),
        "lapsed": [] if paths.HOLDOVER_CONFIG in configs else installation.holdovers(),
        "service": {
            "wanted": pins,
            "ready": installation.service_is_ready(),
            "retiring": installation.wrapper_is_retiring(),
            "leftovers": installation.service_files(keep_run=paths.HOLDOVER_CONFIG in configs),
            "python": machine.system_python(),
            "site_wrapper": _site_wrapper(without_us),
            "refuse": options.on_pin_failure == "refuse",
        },
        "startd": {
            "running": bool(startd),
            "num_cpus": startd and startd.num_cpus,
            "address_file": address_file,
            "config_digest": digest,
            "reconfig_owed": bool(startd and startd.config_digest != digest),
            "restart_owed": owed,
        },
    }


def _require_version(config: Config) -> None:
    version = config.get("CONDOR_VERSION")
    if int(version.partition(".")[0] or OLDEST_HTCONDOR) < OLDEST_HTCONDOR:
        raise CondorError(f"This node has HTCondor {version}. Upgrade it to {OLDEST_HTCONDOR}.0 or later first.")


def _plan(topology: Topology, options: Options, theirs: Site, installed: Config) -> Plan:
    sizing = planner.size_settings(options, theirs, size(topology, options, theirs, warnings=[]))
    with installed.trial(config_file.lines(sizing)) as resized:
        return planner.plan(topology, options, replace(theirs, slot_types=site.slot_types(resized)))


def _stock_plan(topology: Topology, theirs: Site) -> Plan:
    """What the site's own files give, which is where removal ends."""
    stock = replace(theirs, num_cpus=theirs.num_cpus or theirs.detected_cpus)
    return planner.plan(topology, Options(state="absent"), stock)


def _validate(plan: Plan, text: str, installed: Config) -> None:
    with installed.trial(text) as trial:
        if overruled := list(site.overrides(plan.settings, trial, installed.own_file)):
            raise CondorError(
                f"The site's configuration would override {installed.own_file}: {'; '.join(overruled)}. "
                "Remove those lines, or move them to a file that HTCondor reads earlier."
            )
        counted = trial.integer("NUM_CPUS") or trial.integer("DETECTED_CPUS")
    if counted != plan.capacity.num_cpus:
        raise CondorError(
            f"HTCondor would count {counted} slot CPUs on this node, not {plan.capacity.num_cpus}. "
            "Set execute_node_cpu_count to measured."
        )


def _with_site(planned: Policy, config: Config) -> Policy:
    execute = {knob.value for name, knob in config.knobs.items() if re.fullmatch(r"(SLOT\d+_)?EXECUTE", name)}
    return replace(
        planned,
        execute_dirs=sorted(directory.rstrip("/") for directory in execute if directory),
        thread_variables=config.words("STARTER_NUM_THREADS_ENV_VARS"),
        startd_address_file=config.get("STARTD_ADDRESS_FILE"),
        condor_bin=config.get("BIN"),
    )


def _site_wrapper(config: Config) -> str:
    wrapper = config.get("USER_JOB_WRAPPER")
    return "" if wrapper == paths.WRAPPER else wrapper


def _text(path: str) -> str:
    return Path(path).read_text(errors="replace") if Path(path).exists() else ""


def _pairs(files: dict[str, str]) -> list[list[str]]:
    """Unlike a mapping, these keep their order on the way to the controller."""
    return [[path, text] for path, text in files.items()]
