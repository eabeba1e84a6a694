"""Works out all that a run would do to this node, and changes nothing."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .. import paths
from ..condor import environment, processes
from ..condor.config import Config
from ..plan import planner
from ..plan.options import Options
from ..plan.planner import Plan
from ..policy import Policy
from ..topology.model import Topology
from . import cpusets, holdover, installation, live, machine, overuse, restart, site, validation
from .installation import existing, text_of

DOCKER_WARNING = "this node offers Docker; docker-universe jobs bypass the wrapper and run unpinned"
HOLDOVERS = (paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY, paths.FALLBACK)


def survey(topology: Topology, options: Options) -> dict[str, Any]:
    installed = Config(variables=environment.of_daemons())
    validation.require_version(installed)
    startd = live.read(installed.get("STARTD_ADDRESS_FILE"))
    topology = machine.as_htcondor_has_it(topology, startd.process if startd else None)
    with installed.trial("") as theirs:
        why_no_cpusets = cpusets.why_none(theirs, options, startd.process if startd else None)
        plan = site.plan(topology, options, theirs, installed, why_no_cpusets)
    config = ""
    if options.state == "present":
        validation.require_untried(plan)
        config = validation.checked_config(plan, installed)
    return _Survey(topology, options, plan, startd, theirs, installed.own_file, config).result()


@dataclass(frozen=True)
class _Survey:
    topology: Topology
    options: Options
    plan: Plan
    startd: live.Startd | None
    theirs: Config  # the site's configuration, without our file
    own_file: str
    config: str  # its text

    @property
    def present(self) -> bool:
        return self.options.state == "present"

    @property
    def pins(self) -> bool:
        return self.present and self.options.affinity == "wrapper"

    @cached_property
    def owed(self) -> list[str]:
        if not self.startd:
            return []
        return self.startd.differences(
            self.plan.capacity.num_cpus,
            self.plan.slots,
            self.options.slots != "keep" or bool(self.plan.capacity.shared),
        )

    @cached_property
    def previous(self) -> dict[str, str | None]:
        return {path: text_of(path) for path in (self.own_file, paths.POLICY)}

    def result(self) -> dict[str, Any]:
        docker = self.pins and self.startd and self.startd.offers_docker
        holds = self.present and self.owed
        return {
            "name": self.theirs.get("FULL_HOSTNAME"),
            "hardware": machine.in_words(self.topology),
            "state": self.options.state,
            "affinity": self.options.affinity,
            "job_cpus": sorted(self.plan.capacity.cpus),
            "num_cpus": self.plan.capacity.num_cpus,
            "notes": self.plan.warnings + ([DOCKER_WARNING] if docker else []),
            "overuse": self._overuse(),
            "paths": {"config": self.own_file, **installation.PATHS},
            "files": self._files(),
            "installed": installation.fingerprints(self.own_file),
            "previous": self.previous,
            "missing_directories": installation.missing_directories(),
            "obsolete": existing(
                *(() if self.present else [self.own_file, paths.RESTART_OUTCOME]), *(() if holds else HOLDOVERS)
            ),
            "service": self._service(bool(holds)),
            "startd": self._startd(),
            "restart": self._restart(),
        }

    def _overuse(self) -> list[overuse.Overuse]:
        """Only where this run would begin to pin."""
        if (
            not self.startd
            or self.startd.affinity not in ("", "none")
            or not self.present
            or self.options.affinity == "none"
        ):
            return []
        return list(overuse.of_running_jobs(self.startd.process, site.execute_dirs(self.theirs)))

    def _files(self) -> dict[str, list[list[str]]]:
        """Paths and texts, in the order of writing: a holdover must be in place before what it holds back."""
        topology, options, plan = self.topology, self.options, self.plan
        configs, policies = [], []
        if self.present and self.startd and self.owed:
            pid = self.startd.process.pid
            earlier = [text_of(paths.HOLDOVER_CONFIG) or "", self.previous[self.own_file] or ""]
            held = holdover.in_force(topology, self.startd, earlier)
            configs.append([paths.FALLBACK, holdover.fallback(text_of(paths.FALLBACK) or "", self.previous, pid)])
            configs.append([paths.HOLDOVER_CONFIG, holdover.config(topology, options, plan, held, pid)])
            policies.append([paths.HOLDOVER_POLICY, self._stored(planner.policy(topology, options, *held), pid)])
        if self.present:
            configs.append([self.own_file, self.config])
            policies.append([paths.POLICY, self._stored(planner.policy(topology, options, plan.capacity, plan.slots))])
        return {"config": configs, "policy": policies}

    def _stored(self, policy: Policy, startd_pid: int | None = None) -> str:
        return replace(
            policy,
            config_file=self.own_file,
            execute_dirs=site.execute_dirs(self.theirs),
            thread_variables=self.theirs.words("STARTER_NUM_THREADS_ENV_VARS"),
            startd_address_file=self.theirs.get("STARTD_ADDRESS_FILE"),
            condor_bin=self.theirs.get("BIN"),
            startd_pid=startd_pid,
        ).dumps()

    def _service(self, holds: bool) -> dict[str, Any]:
        site_wrapper = self.theirs.get("USER_JOB_WRAPPER")
        runtime = (paths.CLAIMS, paths.HOLDOVER_POLICY) if holds else (paths.RUN,)
        return {
            "wanted": self.pins,
            "ready": installation.service_is_ready(),
            "retiring": bool(existing(paths.RETIRING)),
            "leftovers": existing(paths.SERVICE_UNIT, paths.SOCKET_UNIT, paths.COMMAND, paths.SETTINGS, *runtime),
            "python": machine.system_python(),
            "long_first_line": machine.reads_long_first_lines(),
            "site_wrapper": "" if site_wrapper == paths.WRAPPER else site_wrapper,
            "refuse": self.pins and self.options.on_pin_failure == "refuse",
        }

    def _startd(self) -> dict[str, Any]:
        startd = self.startd
        digest = self.plan.digest if self.present else ""
        return {
            "running": bool(startd),
            "num_cpus": startd.num_cpus if startd else None,
            "affinity": startd.affinity if startd else None,
            "address_file": self.theirs.get("STARTD_ADDRESS_FILE"),
            "config_digest": digest,
            "reconfig_owed": bool(startd and startd.config_digest != digest),
            "restart_owed": self.owed,
        }

    def _restart(self) -> dict[str, Any]:
        options, startd = self.options, self.startd
        if restart.under_way():
            turn = "restarting"
        elif startd and startd.draining:
            turn = "draining"
        elif not startd and restart.last_outcome().get("outcome") == "failed":
            turn = "failed"
        else:
            turn = "due" if self.owed and options.restart != "never" else "none"
        arguments = [options.restart, f"--config={self.own_file}"]
        arguments += [f"--digest={self.plan.digest}"] if self.present else []
        arguments.append(f"--address-file={self.theirs.get('STARTD_ADDRESS_FILE')}")
        arguments += [f"--execute={directory}" for directory in site.execute_dirs(self.theirs)]
        own_policy = (re.search(r"SLOT_TYPE_(\d+)_(START|MAXJOBRETIREMENTTIME)$", knob) for knob in self.theirs.knobs)
        arguments += sorted({f"--slot-type={match[1]}" for match in own_policy if match})
        arguments += [f"--deadline={options.restart_deadline}"] if options.restart_deadline else []
        return {
            "turn": turn,
            "jobs": len(processes.starters(startd.process)) if startd else 0,
            "limit": options.max_unavailable,
            "wait": options.restart_wait,
            "arguments": arguments,
            "last": restart.last_outcome(),
        }
