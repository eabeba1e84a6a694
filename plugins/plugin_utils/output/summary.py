"""The few lines with which a run ends: what became of the nodes, and what to do next."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils.restart.states import RestartStage
from ...module_utils.rollout.node_plan import RestartPlan
from ..progress import NodeVerdict, Progress
from .hosts import by_message, named

_OWED = {
    RestartStage.NONE: "Until then, jobs run in the slots that it has. Set execute_node_restart to peaceful or drain.",
    RestartStage.DUE: "It waits for its turn, as execute_node_max_unavailable asks. Run again later.",
    RestartStage.DRAINING: "It is being drained for another reason. Run again when that has ended.",
    RestartStage.RESTARTING: "It takes no new jobs, and restarts when the running ones have ended.",
}
_CLOSED = {
    RestartStage.RESTARTING: "A restart is under way, and is past being called off. The node opens again after it.",
    RestartStage.CALLING_OFF: (
        "Its restart is being called off. It takes no jobs until its drain has ended or is cancelled."
    ),
    RestartStage.STRANDED: "A restart was interrupted, and the node may be closed to jobs. Run corepin.htcondor.site.",
}
STOPPED = "The roll-out has stopped. Mend the cause or change the settings, and run again."


def lines(nodes: Mapping[str, Progress], check_mode: bool = False) -> Iterator[str]:
    def said(*verdicts: NodeVerdict) -> list[tuple[str, str]]:
        return [(host, node.message) for host, node in nodes.items() if node.verdict in verdicts]

    if not nodes:
        return
    plans = {host: node.plan for host, node in nodes.items() if node.plan}
    has_stopped = any(node.verdict.stops_the_roll_out for node in nodes.values())
    waiting = [(host, text) for host, plan in plans.items() if (text := of_restart(plan.restart, has_stopped))]
    refused, failed = said(NodeVerdict.REFUSED, NodeVerdict.REJECTED), said(NodeVerdict.FAILED)
    rare = {
        "failed": failed,
        "left for a later run": said(NodeVerdict.PENDING),
        "unreachable": said(NodeVerdict.UNREACHABLE),
    }
    counts = {
        "would change" if check_mode else "changed": said(NodeVerdict.CHANGED),
        "unchanged": said(NodeVerdict.UNCHANGED),
        "waiting for a restart": waiting,
        "refused": refused,
        **{name: hosts for name, hosts in rare.items() if hosts},
    }
    yield f"Execute nodes: {', '.join(f'{len(hosts)} {name}' for name, hosts in counts.items())}."
    notes = [(host, note) for host, plan in plans.items() for note in plan.notes]
    for title, messages in {"Refused": refused, "Failed": failed, "Restarts": waiting, "Notes": notes}.items():
        yield from [f"{title}:", *by_message(messages)] if messages else []
    if rare["unreachable"]:
        yield f"Unreachable: {named(host for host, _ in rare['unreachable'])}"
    if has_stopped:
        yield f"Next: {STOPPED}"
    elif refused or waiting or any(rare.values()):
        yield "Next: deal with the nodes above, and run again."
    elif not check_mode:
        yield "Next: nothing is left to do. corepin.htcondor.report shows the pool."


def hosts_by_outcome(nodes: Mapping[str, Progress]) -> dict[str, list[str]]:
    """The summary as data."""
    results = {host: node.public() for host, node in nodes.items()}
    flags = ("changed", "pending", "restart_owed", "refused")
    by_verdict = (NodeVerdict.UNCHANGED, NodeVerdict.FAILED, NodeVerdict.UNREACHABLE)
    return {
        **{flag: [host for host, result in results.items() if result[flag]] for flag in flags},
        **{each.value: [host for host, node in nodes.items() if node.verdict is each] for each in by_verdict},
    }


def of_restart(restart: RestartPlan, has_stopped: bool = False) -> str:
    """What an admin should know of a node's restart, if anything."""
    if restart.stage is RestartStage.FAILED:
        return f"No startd runs since its last restart: {restart.failure}"
    if restart.must_call_off and restart.stage is RestartStage.RESTARTING:
        return "It is closed for a restart that it no longer needs. corepin.htcondor.site calls that off."
    if not restart.owed or restart.stage not in _OWED:
        return _CLOSED.get(restart.stage, "")
    advice = (
        (restart.held_back or _OWED[restart.stage])
        if restart.order
        else "Run condor_restart -peaceful -startd on the node."
    )
    if has_stopped and restart.stage is RestartStage.DUE:
        advice = "It waits until the roll-out goes on."
    return f"The startd needs a restart to change: {'; '.join(restart.owed)}. {advice}"
