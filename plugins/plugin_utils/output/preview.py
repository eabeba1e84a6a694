"""Builds the table that the `plan` playbook prints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...module_utils.restart.states import RestartStage
from ...module_utils.rollout.node_plan import STOCK, NodePlan
from ...module_utils.rollout.overuse import Overuse
from ...module_utils.version import VERSION
from ..progress import NodeVerdict, Progress
from . import summary
from .hosts import named

NAMES_SHOWN = 2
USERS_SHOWN = 10
HEADER = ("NODES", "HARDWARE", "VERSION", "SLOT CPUS", "MODE", "CONFINE", "LENDING", "NEEDS", "NOTES")


def table(nodes: Mapping[str, Progress]) -> list[str]:
    """Returns the lines of the table and of its numbered notes. Nodes with equal cells share one row."""
    notes: dict[str, int] = {}
    hosts_by_row = defaultdict(list)
    for host, node in sorted(nodes.items()):
        cells, remarks = _cells(node), _remarks(node)
        numbers = ",".join(str(notes.setdefault(remark, len(notes) + 1)) for remark in remarks)
        hosts_by_row[(*cells, numbers)].append(host)
    rows = [HEADER, *((named(hosts, NAMES_SHOWN), *cells) for cells, hosts in hosts_by_row.items())]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
    overuse = [job for node in nodes.values() if node.plan for job in node.plan.overuse]
    if any(node.verdict is NodeVerdict.REJECTED for node in nodes.values()):
        lines.append("A startd has rejected these settings, so a run would change no node.")
    return [*lines, *(f"{number}: {remark}" for remark, number in notes.items()), *_overuse_warning(overuse)]


def _overuse_warning(jobs: Sequence[Overuse]) -> Iterator[str]:
    """Yields a warning that names the users whose jobs use more CPUs than they requested, if there are any."""
    by_user = defaultdict(list)
    for job in jobs:
        by_user[job["user"]].append(job)
    if not by_user:
        return
    yield "Pinning will slow down jobs like these, which now use more CPUs than they asked for:"
    for user, own in sorted(by_user.items(), key=lambda pair: (-len(pair[1]), pair[0]))[:USERS_SHOWN]:
        asked, used = sum(job["asked"] for job in own), sum(job["used"] for job in own)
        yield f"  {user}: {len(own)} running, using {used:.1f} CPUs after asking for {asked}"
    if len(by_user) > USERS_SHOWN:
        yield f"  and those of {len(by_user) - USERS_SHOWN} more users"
    yield "They should raise request_cpus. Meanwhile, execute_node_lend_cpus or execute_node_exempt_users helps."


def _cells(node: Progress) -> list[str]:
    """Returns the cells of a node's row, from HARDWARE to NEEDS."""
    plan = node.plan
    if not plan:
        return [*["?"] * 6, "unreachable" if node.verdict is NodeVerdict.UNREACHABLE else "refused"]
    return [
        plan.hardware,
        _change(plan.installed_version or "none", "none" if plan.mode == STOCK else VERSION),
        _change(plan.running.num_cpus if plan.running else "stopped", plan.num_cpus),
        _change(plan.running.mode if plan.running else STOCK, plan.mode),
        plan.confine or "-",
        plan.lending or "-",
        _needs(plan),
    ]


def _remarks(node: Progress) -> list[str]:
    """Returns the notes that a node's row refers to by number."""
    plan = node.plan
    if not plan:
        return [] if node.verdict is NodeVerdict.UNREACHABLE else [node.message]
    restart = plan.restart
    is_going_well = restart.needed_for and restart.stage is RestartStage.RESTARTING
    needs_restart_note = restart.why_delayed or (restart.stage.is_out_of_service and not is_going_well)
    return [*plan.changes, *plan.notes, *([summary.describe_restart(restart)] if needs_restart_note else [])]


def _needs(plan: NodePlan) -> str:
    """Returns the cell NEEDS, which names the most disruptive step that the node still needs."""
    needs = {
        "restart (interrupted)": plan.restart.stage is RestartStage.STRANDED,
        "restart called off": plan.restart.must_call_off or plan.restart.stage is RestartStage.CALLING_OFF,
        "restart (in line)": plan.restart.stage is RestartStage.IN_LINE,
        "restart (under way)": plan.restart.stage is RestartStage.RESTARTING,
        "restart": plan.restart.needed_for,
        "reconfig": plan.needs_reconfig,
        "files": plan.changes_something,
    }
    return next((name for name, applies in needs.items() if applies), "nothing")


def _change(now: object, planned: object) -> str:
    """Returns "now -> planned", or the one value if the two are equal."""
    return str(now) if now == planned else f"{now} -> {planned}"
