"""Makes a node's plan from what survey.py has found and validation.py has accepted. It changes nothing.

NodePlan, in node_plan.py, explains surplus and lapsed files. A holdover is a file that keeps the old values until the
startd restarts; see holdover.py. restart/line.py explains the line of restarts and its tickets.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from .. import files, paths, switch
from ..condor import environment, processes, spellings
from ..condor.config import Config
from ..plan import changes, config_file, planner
from ..plan.options import Options
from ..plan.planner import Plan
from ..policy import Policy
from ..restart import fallback, gate
from ..restart.record import Order
from ..restart.states import RestartStage, State
from ..topology.model import Topology
from . import holdover, live, machine, site_config, validation
from .node_plan import STOCK, NodePlan, RestartPlan, RunningStartd, ServicePlan
from .overuse import Overuse
from .survey import Survey, survey

HOLDOVERS = (paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY, paths.FALLBACK)
DID_NOT_HELP = (
    "It is skipped, since the last restart was for the same settings and did not help. Compare condor_status with "
    f"the plan, and see the StartLog. Once the cause is mended, delete {paths.RESTART_OUTCOME} on the node."
)


def plan_this_node(topology: Topology, options: Options) -> NodePlan:
    """Returns the plan of the Linux node on which this runs, or raises PlanError or CondorError to refuse the node."""
    installed = Config(variables=environment.of_daemons())
    validation.require_version(installed)
    with survey(topology, options, installed) as found:
        plan = site_config.plan(
            found.topology, options, found.site_knobs, installed, found.why_no_cpusets, found.gpus, found.runs_numad
        )
    node = outline(found.topology, options, plan, found.site_knobs, found.startd, found.jobs)
    node = replace(
        node,
        config_file=installed.own_file,
        installed=found.fingerprints,
        installed_version=found.version,
        has_defrag=Path(installed.own_file).with_name(paths.DEFRAG_CONFIG_NAME).exists(),
    )
    if options.state == "present":
        validation.require_not_rejected(plan)
        if options.affinity == "wrapper":
            validation.require_no_pinning_wrapper(found.site_knobs)
        text, warnings = validation.checked_config(plan, installed)
        texts = {node.config_file: text + changes.comment(options)}
        changed = changes.since(found.texts[node.config_file] or "", options)
        node = replace(node, texts=texts, notes=node.notes + warnings, changes=changed)
        if found.is_switched_off:
            node = replace(node, is_switched_off=True, notes=[switch.NOTE, *node.notes])
    return _LinuxPlanner(found, options, plan, node).completed()


def outline(
    topology: Topology, options: Options, plan: Plan, site_knobs: Config, startd: live.Startd | None, jobs: int
) -> NodePlan:
    """Returns the part of a plan that is the same on Linux and Windows."""
    present = options.state == "present"
    is_wrapper = present and options.affinity == "wrapper"
    is_sized_by_us = options.slots != "keep" or bool(plan.capacity.shared)
    return NodePlan(
        hardware=machine.describe(topology),
        mode=options.affinity if present else STOCK,
        job_cpus=sorted(plan.capacity.cpus),
        num_cpus=plan.capacity.num_cpus,
        config_file="",
        digest=plan.digest if present else "",
        running=RunningStartd(startd.num_cpus, startd.affinity or STOCK, startd.config_digest, jobs, startd.process.pid)
        if startd
        else None,
        address_file=site_knobs.get("STARTD_ADDRESS_FILE"),
        notes=plan.warnings,
        confine=options.confine if is_wrapper else "",
        lending=options.lending if is_wrapper else "",
        restart=RestartPlan(
            needed_for=startd.differences(plan.capacity.num_cpus, plan.slots, is_sized_by_us) if startd else [],
            wait=options.restart_wait,
        ),
    )


@dataclass(frozen=True)
class _LinuxPlanner:
    """A _LinuxPlanner adds the service, the holdovers and the restart to a node's outline."""

    found: Survey
    options: Options
    plan: Plan
    node: NodePlan

    @property
    def pins(self) -> bool:
        """Returns whether the node is to pin jobs with our wrapper and service."""
        return self.node.mode == "wrapper"

    def completed(self) -> NodePlan:
        """Returns the node's whole plan."""
        restart, service = self._restart(), self._service()
        texts = {**self._holdovers(), **self._policy_file(), **self.node.texts}
        surplus, lapsed = self._unwanted_files(texts, restart, service)
        return replace(
            self.node,
            overuse=self._overuse(),
            texts=texts,
            surplus=surplus,
            lapsed=lapsed,
            service=service,
            restart=restart,
        )

    def _overuse(self) -> list[Overuse]:
        """Returns the jobs that use more CPUs than they asked for, but only if this run would begin to pin."""
        startd = self.found.startd
        begins_to_pin = startd and startd.affinity in ("", "none") and self.node.mode not in (STOCK, "none")
        return self.found.overusing_jobs() if begins_to_pin else []

    def _holdovers(self) -> dict[str, str]:
        """Returns the files, by path, that the running startd needs until its restart; see holdover.py.

        There are none unless a restart is needed. They include the fallback file, except in a removal.
        """
        if not self.found.startd or not self.node.restart.needed_for:
            return {}
        topology, options, pid = self.found.topology, self.options, self.found.startd.process.pid
        previous = {path: self.found.texts[path] for path in (self.node.config_file, paths.POLICY)}
        earlier = [self.found.texts[paths.HOLDOVER_CONFIG] or "", previous[self.node.config_file] or ""]
        held = holdover.in_force(topology, self.found.startd, earlier)
        if self.node.mode == STOCK:
            return holdover.after_removal(self.plan, held, pid, self.node.config_file) if any(earlier) else {}
        texts = {
            paths.FALLBACK: fallback.text(self.found.texts[paths.FALLBACK] or "", previous, pid),
            paths.HOLDOVER_CONFIG: holdover.config(topology, options, self.plan, held, pid),
        }
        if self.pins:
            texts[paths.HOLDOVER_POLICY] = self._policy_text(planner.policy(topology, options, *held), pid)
        return texts

    def _policy_file(self) -> dict[str, str]:
        """Returns the text of the service's policy file under its path, or nothing if the node has no service."""
        policy = planner.policy(self.found.topology, self.options, self.plan.capacity, self.plan.slots)
        return {paths.POLICY: self._policy_text(policy)} if self.pins else {}

    def _policy_text(self, policy: Policy, startd_pid: int | None = None) -> str:
        """Returns the policy as JSON, with what the survey found added. A holdover's policy names `startd_pid`."""
        return replace(
            policy,
            config_file=self.node.config_file,
            execute_dirs=site_config.execute_dirs(self.found.site_knobs),
            thread_variables=self.found.site_knobs.words("STARTER_NUM_THREADS_ENV_VARS"),
            startd_address_file=self.node.address_file,
            condor_bin=self.found.site_knobs.get("BIN"),
            usage_is_policed=site_config.polices_usage(self.found.site_knobs),
            gpu_addresses=dict(self.found.gpus.addresses),
            expects_cpusets=not self.found.why_no_cpusets and self.options.cgroup_base != "",
            startd_pid=startd_pid,
        ).dumps()

    def _unwanted_files(
        self, texts: dict[str, str], restart: RestartPlan, service: ServicePlan
    ) -> tuple[list[str], list[str]]:
        """Returns the surplus files, which must go, and the lapsed files, which have no effect and may go.

        `texts` holds the files that the plan wants, by path. A holdover that is not among them is surplus in a removal,
        or if it names the running startd, on which it still has an effect. Otherwise it has lapsed, unless a
        restart is under way.
        """
        is_removal = self.node.mode == STOCK
        surplus = [] if self.node.config_file in texts else [self.node.config_file]
        surplus += [paths.SWITCHED_OFF] if is_removal else []
        if not self.pins:
            surplus += [paths.SERVICE_UNIT, paths.SOCKET_UNIT, paths.SETTINGS, paths.CLAIMS, paths.SECOND_STARTS]
            # Where the node is an access point too, its users need the command.
            if not Path(self.node.config_file).with_name(paths.SUBMIT_CONFIG_NAME).exists():
                surplus.append(paths.COMMAND)
        else:
            helpers = (path for path in self.node.installed if path.startswith(f"{paths.HELPERS}/"))
            surplus += [path for path in helpers if path not in (*paths.HELPER_FILES, service.stand_in)]
        if (earlier := self.found.metrics_dir) and earlier != service.metrics_dir:
            surplus.append(f"{earlier}/{paths.METRICS_NAME}")
        holdovers = [path for path in HOLDOVERS if path not in texts]
        holder = (config_file.record_in(self.found.texts[paths.HOLDOVER_CONFIG] or "") or {}).get("startd_pid")
        lapsed = []
        if is_removal or (self.found.startd and holder == self.found.startd.process.pid):
            surplus += holdovers
        # A restart that is under way may yet need its fallback file.
        elif restart.stage is not RestartStage.RESTARTING:
            lapsed += holdovers
        if self.found.restart_stage is RestartStage.NONE and (is_removal or not self._is_down_after_a_restart()):
            lapsed += [
                gate.hook_path(self.node.config_file),
                paths.RESTART_MARK,
                *([paths.RESTART_OUTCOME] if is_removal else []),
            ]
        return files.existing(*surplus), files.existing(*lapsed)

    def _service(self) -> ServicePlan:
        """Returns the plan for the wrapper and its service."""
        has_wrapper, python = files.existing(paths.WRAPPER, paths.HELPERS), self.found.python
        return ServicePlan(
            wanted=self.pins,
            ready=self.pins and self.found.service_is_ready(),
            must_retire=bool(not self.pins and has_wrapper and not files.existing(paths.RETIRING)),
            is_retiring=bool(not self.pins and files.existing(paths.RETIRING)),
            python=python,
            stand_in=f"{paths.HELPERS}/{Path(python).name}" if self.found.reads_long_first_lines else "",
            refuse=self.pins and self.options.on_pin_failure == "refuse",
            docker=self.found.site_knobs.get("DOCKER"),
            condor_bin=self.found.site_knobs.get("BIN"),
            metrics_dir=self.options.metrics_dir if self.pins else "",
        )

    def _restart(self) -> RestartPlan:
        """Returns the plan for the restart: whether one is due, held back, under way, or to be called off.

        A node that waits in line leaves it if the restart is no longer needed or no longer allowed. Once the node has
        closed, its restart is called off only if it is no longer needed, and it keeps the deadline that it began with.
        """
        outlined, last, order = self.node.restart, self.found.last_restart, self._order()
        stage, why_delayed = self.found.restart_stage, ""
        is_wanted = bool(outlined.needed_for) and self.options.restart != "never"
        if stage is RestartStage.IN_LINE:
            must_call_off = not is_wanted
            if is_wanted and last:  # A node joins the line anew if its orders have changed.
                stage, why_delayed = (stage, last.message) if last.order == order else (RestartStage.DUE, "")
        elif stage is RestartStage.NONE:
            must_call_off = False
            if last and last.state.is_failure and not self.found.startd:
                stage = RestartStage.FAILED
            elif is_wanted:
                stage, why_delayed = (stage, DID_NOT_HELP) if self._has_restarted_in_vain() else (RestartStage.DUE, "")
        else:
            can_call_off = stage is RestartStage.STRANDED or self.found.restart_can_be_called_off
            must_call_off = bool(can_call_off and self.found.startd and not outlined.needed_for)
            if can_call_off and last and last.order.deadline != order.deadline:
                why_delayed = _keeps_its_deadline(last.order.deadline)
        failure = last.message if last and last.state.is_failure else ""
        return replace(
            outlined, stage=stage, must_call_off=must_call_off, failure=failure, why_delayed=why_delayed, order=order
        )

    def _order(self) -> Order:
        """Returns the orders under which this run would restart the startd."""
        gated_knobs = (knob for knob in self.found.site_knobs.knobs if spellings.plain(knob) in gate.SETTINGS)
        return Order(
            goal=self._goal(),
            drain=self.options.restart == "drain",
            deadline=self.options.restart_deadline,
            limit=self.options.max_unavailable,
            within=self.options.restart_within,
            config_file=self.node.config_file,
            address_file=self.node.address_file,
            execute_dirs=site_config.execute_dirs(self.found.site_knobs),
            slot_types=sorted({int(number) for knob in gated_knobs for number in re.findall(r"SLOT_TYPE_(\d+)", knob)}),
        )

    def _is_down_after_a_restart(self) -> bool:
        """Returns whether a failed restart has left the node without a startd, so that it must keep its ticket."""
        last = self.found.last_restart
        return bool(last and last.state is State.FAILED and not self.found.startd)

    def _goal(self) -> str:
        """Returns a digest of the settings and slots that a restart is to bring about, including the site's slots."""
        slots = [(slot.cpus, slot.partitionable, slot.gpus) for slot in self.plan.slots]
        return config_file.digest({}, f"{self.node.digest} {slots}")

    def _has_restarted_in_vain(self) -> bool:
        """Returns whether the running startd came from a restart with the same goal as the one that is needed now."""
        last, startd = self.found.last_restart, self.found.startd
        if not (last and startd and last.state is State.RESTARTED and last.order.goal == self._goal()):
            return False
        return processes.start_time(startd.process) <= last.since


def _keeps_its_deadline(deadline: float | None) -> str:
    """Returns the note for a closed node whose restart began under another deadline than this run's, or under none."""
    if deadline is None:
        outlook = "waits for its jobs without a deadline"
    else:
        outlook = f"will evict its jobs {deadline:.0f} s after it closed"
    return (
        f"It is closed, and {outlook}, as an earlier run has ordered. "
        "To change that, run `systemctl stop corepin-restart` on the node, and run again."
    )
