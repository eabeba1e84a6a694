"""Builds the summary with which a run ends: what became of the nodes, and what to do next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from ...module_utils import paths
from ...module_utils.restart.states import RestartStage
from ...module_utils.rollout.node_plan import STOCK, NodePlan, RestartPlan
from .. import failures
from ..progress import NodeVerdict, Progress
from .hosts import by_message, named

_OUTCOMES = {
    NodeVerdict.CHANGED: "changed",
    NodeVerdict.UNCHANGED: "unchanged",
    NodeVerdict.PENDING: "left for a later run",
    NodeVerdict.REFUSED: "refused",
    NodeVerdict.REJECTED: "refused",
    NodeVerdict.FAILED: "failed",
    NodeVerdict.UNREACHABLE: "unreachable",
}
_ADVICE_WHILE_NEEDED = {
    RestartStage.NONE: "Until then, jobs run in the slots that it has. Set execute_node_restart to peaceful or drain.",
    RestartStage.DUE: "A run with the tag restart puts it in line for that.",
    RestartStage.IN_LINE: "It takes jobs until its turn comes, and then restarts by itself.",
    RestartStage.RESTARTING: "It takes no new jobs, and restarts when the running ones have ended.",
}
_ADVICE_WHILE_CLOSED = {
    RestartStage.RESTARTING: "A restart is under way, and is past being called off. The node opens again after it.",
    RestartStage.CALLING_OFF: (
        "Its restart is being called off. It takes no jobs until its drain has ended or is cancelled."
    ),
    RestartStage.STRANDED: "A restart was interrupted, and the node may be closed to jobs. Run corepin.htcondor.site.",
}
# From these stages a restart goes on without the admin.
_AUTOMATIC_STAGES = (RestartStage.IN_LINE, RestartStage.RESTARTING)


def lines(nodes: Mapping[str, Progress], check_mode: bool = False, max_failures: object = None) -> Iterator[str]:
    """Yields the lines of the summary. The first line counts each node once."""

    def messages(*verdicts: NodeVerdict) -> list[tuple[str, str]]:
        """Returns the host and the message of each node that has one of these verdicts."""
        return [(host, node.message) for host, node in nodes.items() if node.verdict in verdicts]

    if not nodes:
        return
    reason_to_stop = failures.reason_to_stop([node.labels for node in nodes.values()], max_failures)
    plans = {host: node.plan for host, node in nodes.items() if node.plan}
    done = {host: plan for host, plan in plans.items() if nodes[host].verdict is not NodeVerdict.PENDING}
    restarts = {
        host: text for host, plan in done.items() if (text := describe_restart(plan.restart, bool(reason_to_stop)))
    }
    remains = [(host, text) for host, plan in done.items() for text in _what_remains(plan)]
    sections = {
        "Refused": messages(NodeVerdict.REFUSED, NodeVerdict.REJECTED),
        "Failed": messages(NodeVerdict.FAILED),
        f"Restarts, on {len(restarts)} of these nodes": list(restarts.items()),
        "What remains": remains,
        "Notes": [(host, note) for host, plan in plans.items() for note in plan.notes],
    }
    yield _count_line(nodes, check_mode)
    for title, entries in sections.items():
        if entries:
            yield from [f"{title}:", *by_message(entries)]
    if unreachable := messages(NodeVerdict.UNREACHABLE):
        yield f"Unreachable: {named(host for host, _ in unreachable)}"

    is_all_done = all(node.verdict in (NodeVerdict.CHANGED, NodeVerdict.UNCHANGED) for node in nodes.values())
    if reason_to_stop:
        yield f"Next: The roll-out has stopped, since {reason_to_stop}. Mend the cause and run again."
    elif not is_all_done or any(plans[host].restart.stage not in _AUTOMATIC_STAGES for host in restarts):
        yield "Next: deal with the nodes above, and run again."
    elif check_mode:
        return
    elif restarts:
        yield "Next: the restarts go on by themselves, and corepin.htcondor.plan shows how far they have got."
    elif remains:
        yield "Next: see what remains, above."
    elif all(plan.mode == STOCK for plan in plans.values()):
        yield "Next: nothing is left to do."
    else:
        yield "Next: nothing is left to do. corepin.htcondor.report shows the pool."


def _count_line(nodes: Mapping[str, Progress], check_mode: bool) -> str:
    """Returns the summary's first line, which counts the nodes by outcome."""
    names = {**_OUTCOMES, NodeVerdict.CHANGED: "would change"} if check_mode else _OUTCOMES
    counts = Counter(names[node.verdict] for node in nodes.values())
    parts = (f"{counts[name]} {name}" for name in dict.fromkeys(names.values()) if counts[name])
    return f"Execute nodes: {', '.join(parts)}."


def _what_remains(plan: NodePlan) -> Iterator[str]:
    """Yields what a removal has had to leave on the node, and until when."""
    if plan.service.is_retiring:
        yield (
            f"{paths.WRAPPER} and {paths.HELPERS}/ stay until the jobs that now run have ended, "
            "and then go by themselves."
        )
    if plan.mode == STOCK and plan.config_file in plan.texts:
        end = "It then goes by itself." if plan.restart.stage in _AUTOMATIC_STAGES else "Run remove again after that."
        yield f"A short {paths.CONFIG_NAME} keeps the policy of the old slots until the startd restarts. {end}"


def hosts_by_outcome(nodes: Mapping[str, Progress]) -> dict[str, list[str]]:
    """Returns the hosts under each outcome, which is the summary as data. A host may have several outcomes."""
    results = {host: node.as_fact() for host, node in nodes.items()}
    flags = ("changed", "pending", "restart_owed", "refused")
    by_verdict = (NodeVerdict.UNCHANGED, NodeVerdict.FAILED, NodeVerdict.UNREACHABLE)
    return {
        **{flag: [host for host, result in results.items() if result[flag]] for flag in flags},
        **{each.value: [host for host, node in nodes.items() if node.verdict is each] for each in by_verdict},
    }


def describe_restart(restart: RestartPlan, has_stopped: bool = False) -> str:
    """Returns what an admin should know of a node's restart, or "" if there is nothing to know.

    `has_stopped` says that failures have stopped the roll-out.
    """
    if restart.stage is RestartStage.FAILED:
        return f"No startd runs since its last restart: {restart.failure}"
    if restart.must_call_off and restart.stage in _AUTOMATIC_STAGES:
        return "It waits for a restart that is no longer wanted. corepin.htcondor.site calls that off."
    if not restart.needed_for or restart.stage not in _ADVICE_WHILE_NEEDED:
        return _ADVICE_WHILE_CLOSED.get(restart.stage, "")
    if not restart.order:
        advice = "Run condor_restart -peaceful -startd on the node."
    elif has_stopped and restart.stage is RestartStage.DUE:
        advice = "It waits until the roll-out goes on."
    elif restart.stage is RestartStage.IN_LINE and restart.why_delayed:
        advice = f"{_ADVICE_WHILE_NEEDED[restart.stage]} It waits, since {restart.why_delayed}."
    else:
        advice = restart.why_delayed or _ADVICE_WHILE_NEEDED[restart.stage]
    return f"The startd needs a restart to change: {'; '.join(restart.needed_for)}. {advice}"
