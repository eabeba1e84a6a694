"""Makes a node's plan from its configuration, its startd and its files, and changes nothing."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from .. import files, paths
from ..condor import environment, processes, spellings
from ..condor.config import Config
from ..condor.site_wrapper import pins_by_itself
from ..condor.startd import is_set_at_run_time
from ..plan import changes, config_file, planner
from ..plan.errors import PlanError
from ..plan.options import Options
from ..plan.planner import Plan
from ..plan.site import Gpus
from ..policy import Policy
from ..restart import fallback, gate, record, unit
from ..restart.record import Order
from ..restart.states import RestartStage
from ..topology.model import Topology
from . import cpusets, gpus, holdover, installation, live, machine, overuse, site_config, validation
from .node_plan import STOCK, NodePlan, RestartPlan, Running, ServicePlan

HOLDOVERS = (paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY, paths.FALLBACK)
CLOSED_BY_HAND = (
    "It is skipped, since a restart would forget the START that was set with condor_config_val -rset. "
    "Take that back with -runset, or put it in a file."
)


def survey(topology: Topology, options: Options) -> NodePlan:
    """Of this Linux node."""
    installed = Config(variables=environment.of_daemons())
    # First, so that whatever another run changes from now on shows as a difference.
    fingerprints = installation.fingerprints(installed.own_file)
    validation.require_version(installed)
    startd = live.read(installed.get("STARTD_ADDRESS_FILE"))
    process = startd.process if startd else None
    with installed.trial("") as theirs:
        topology = machine.as_htcondor_has_it(topology, process, cpusets.cpus_outside_unit(theirs, options, process))
        why_no_cpusets = cpusets.why_none(theirs, options, process)
        offered = gpus.detect(theirs) if options.state == "present" else Gpus()
        runs_numad = any(each.name == "numad" for each in processes.everything())
        plan = site_config.plan(topology, options, theirs, installed, why_no_cpusets, offered, runs_numad)
    jobs = len(processes.starters(startd.process)) if startd else 0
    node = replace(outline(topology, options, plan, theirs, startd, jobs), config_file=installed.own_file)
    if options.state == "present":
        validation.require_untried(plan)
        if options.affinity == "wrapper":
            _require_no_pinning_by(theirs)
        text, warnings = validation.checked_config(plan, installed)
        texts = {node.config_file: text + changes.comment(options)}
        changed = changes.since(files.text_of(node.config_file) or "", options)
        node = replace(node, texts=texts, notes=node.notes + warnings, changes=changed)
    node = replace(node, installed=fingerprints)
    expects_cpusets = not why_no_cpusets and options.cgroup_base != ""
    return _Linux(topology, options, plan, startd, theirs, offered, expects_cpusets, node).completed()


def _require_no_pinning_by(theirs: Config) -> None:
    for name, knob in theirs.knobs.items():
        if name.endswith("USER_JOB_WRAPPER") and os.path.isfile(knob.value) and pins_by_itself(knob.value):
            cause = f"the site's {name}, {knob.value}, pins jobs by itself, which would fail inside a job's cpuset"
            raise PlanError("affinity", "wrapper", f"{cause}; take that out, have it use $COREPIN_CPUS, or choose none")


def outline(
    topology: Topology, options: Options, plan: Plan, theirs: Config, startd: live.Startd | None, jobs: int
) -> NodePlan:
    """The part of a plan that is the same on Linux and Windows."""
    present = options.state == "present"
    is_sized_by_us = options.slots != "keep" or bool(plan.capacity.shared)
    return NodePlan(
        hardware=machine.in_words(topology),
        mode=options.affinity if present else STOCK,
        job_cpus=sorted(plan.capacity.cpus),
        num_cpus=plan.capacity.num_cpus,
        config_file="",
        digest=plan.digest if present else "",
        running=Running(startd.num_cpus, startd.affinity or STOCK, startd.config_digest, jobs, startd.process.pid)
        if startd
        else None,
        address_file=theirs.get("STARTD_ADDRESS_FILE"),
        notes=plan.warnings,
        restart=RestartPlan(
            owed=startd.differences(plan.capacity.num_cpus, plan.slots, is_sized_by_us) if startd else [],
            stage=RestartStage.DRAINING if startd and startd.draining else RestartStage.NONE,
            limit=options.max_unavailable,
            wait=options.restart_wait,
        ),
    )


@dataclass(frozen=True)
class _Linux:
    topology: Topology
    options: Options
    plan: Plan
    startd: live.Startd | None
    theirs: Config  # the site's configuration, without our file
    gpus: Gpus
    expects_cpusets: bool
    node: NodePlan

    @property
    def pins(self) -> bool:
        return self.node.mode == "wrapper"

    def completed(self) -> NodePlan:
        restart, service = self._restart(), self._service()
        texts = {**self._holdovers(), **self._policy(), **self.node.texts}
        surplus, lapsed = self._unwanted(texts, restart, service)
        return replace(
            self.node,
            overuse=self._overuse(),
            texts=texts,
            surplus=surplus,
            lapsed=lapsed,
            service=service,
            restart=restart,
        )

    def _overuse(self) -> list[overuse.Overuse]:
        """Only where this run would begin to pin."""
        if not self.startd or self.startd.affinity not in ("", "none") or self.node.mode in (STOCK, "none"):
            return []
        return list(overuse.of_running_jobs(self.startd.process, site_config.execute_dirs(self.theirs)))

    def _holdovers(self) -> dict[str, str]:
        if not self.startd or not self.node.restart.owed:
            return {}
        topology, options, pid = self.topology, self.options, self.startd.process.pid
        previous = {path: files.text_of(path) for path in (self.node.config_file, paths.POLICY)}
        earlier = [files.text_of(paths.HOLDOVER_CONFIG) or "", previous[self.node.config_file] or ""]
        held = holdover.in_force(topology, self.startd, earlier)
        if self.node.mode == STOCK:
            return holdover.after_removal(self.plan, held, pid, self.node.config_file) if any(earlier) else {}
        texts = {
            paths.FALLBACK: fallback.text(files.text_of(paths.FALLBACK) or "", previous, pid),
            paths.HOLDOVER_CONFIG: holdover.config(topology, options, self.plan, held, pid),
        }
        if self.pins:
            texts[paths.HOLDOVER_POLICY] = self._stored(planner.policy(topology, options, *held), pid)
        return texts

    def _policy(self) -> dict[str, str]:
        policy = planner.policy(self.topology, self.options, self.plan.capacity, self.plan.slots)
        return {paths.POLICY: self._stored(policy)} if self.pins else {}

    def _stored(self, policy: Policy, startd_pid: int | None = None) -> str:
        return replace(
            policy,
            config_file=self.node.config_file,
            execute_dirs=site_config.execute_dirs(self.theirs),
            thread_variables=self.theirs.words("STARTER_NUM_THREADS_ENV_VARS"),
            startd_address_file=self.node.address_file,
            condor_bin=self.theirs.get("BIN"),
            usage_is_policed=site_config.polices_usage(self.theirs),
            gpu_addresses=dict(self.gpus.addresses),
            expects_cpusets=self.expects_cpusets,
            startd_pid=startd_pid,
        ).dumps()

    def _unwanted(
        self, texts: dict[str, str], restart: RestartPlan, service: ServicePlan
    ) -> tuple[list[str], list[str]]:
        """The files that must go, and those that may."""
        is_removal = self.node.mode == STOCK
        surplus = [] if self.node.config_file in texts else [self.node.config_file]
        if not self.pins:
            surplus += [paths.SERVICE_UNIT, paths.SOCKET_UNIT, paths.SETTINGS, paths.CLAIMS, paths.SECOND_STARTS]
            if not Path(self.node.config_file).with_name(paths.SUBMIT_CONFIG_NAME).exists():  # its users need it
                surplus.append(paths.COMMAND)
        else:
            helpers = (path for path in self.node.installed if path.startswith(f"{paths.HELPERS}/"))
            surplus += [path for path in helpers if path not in (*paths.HELPER_FILES, service.stand_in)]
        if (earlier := installation.metrics_dir()) and earlier != service.metrics_dir:
            surplus.append(f"{earlier}/{paths.METRICS_NAME}")
        holdovers = [path for path in HOLDOVERS if path not in texts]
        holder = (config_file.record_in(files.text_of(paths.HOLDOVER_CONFIG) or "") or {}).get("startd_pid")
        lapsed = []
        if is_removal or (self.startd and holder == self.startd.process.pid):
            surplus += holdovers
        elif restart.stage is not RestartStage.RESTARTING:  # which may yet need its fallback
            lapsed += holdovers
        if unit.stage() is RestartStage.NONE:
            lapsed += [gate.hook(self.node.config_file), paths.PLACE, *([paths.RESTART_OUTCOME] if is_removal else [])]
        return files.existing(*surplus), files.existing(*lapsed)

    def _service(self) -> ServicePlan:
        has_wrapper, python = files.existing(paths.WRAPPER, paths.HELPERS), machine.system_python()
        return ServicePlan(
            wanted=self.pins,
            ready=self.pins and installation.service_is_ready(),
            must_retire=bool(not self.pins and has_wrapper and not files.existing(paths.RETIRING)),
            python=python,
            stand_in=f"{paths.HELPERS}/{Path(python).name}" if machine.reads_long_first_lines() else "",
            refuse=self.pins and self.options.on_pin_failure == "refuse",
            docker=self.theirs.get("DOCKER"),
            condor_bin=self.theirs.get("BIN"),
            metrics_dir=self.options.metrics_dir if self.pins else "",
        )

    def _restart(self) -> RestartPlan:
        options, outlined, last = self.options, self.node.restart, record.load()
        failure = last.message if last and last.state.is_failure else ""
        if unit.stage() is not RestartStage.NONE:
            stage = unit.stage()
        elif failure and not self.startd:
            stage = RestartStage.FAILED
        elif outlined.stage is RestartStage.NONE and outlined.owed and options.restart != "never":
            stage = RestartStage.DUE
        else:
            stage = outlined.stage
        held_back = ""
        if stage is RestartStage.DUE and is_set_at_run_time(self.node.address_file, "START"):
            stage, held_back = RestartStage.NONE, CLOSED_BY_HAND
        can_call_off = stage is RestartStage.STRANDED or (stage is RestartStage.RESTARTING and unit.can_be_called_off())
        own_policy = (knob for knob in self.theirs.knobs if spellings.plain(knob) in gate.SETTINGS)
        order = Order(
            drain=options.restart == "drain",
            deadline=options.restart_deadline,
            config_file=self.node.config_file,
            address_file=self.node.address_file,
            execute_dirs=site_config.execute_dirs(self.theirs),
            slot_types=sorted({int(number) for knob in own_policy for number in re.findall(r"SLOT_TYPE_(\d+)", knob)}),
        )
        must_call_off = bool(can_call_off and self.startd and not outlined.owed)
        return replace(
            outlined, stage=stage, must_call_off=must_call_off, failure=failure, held_back=held_back, order=order
        )
