"""The table that the `plan` playbook prints."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .changes import pending

NAMES_SHOWN = 2
USERS_SHOWN = 10
HEADER = ("NODES", "HARDWARE", "SLOT CPUS", "MODE", "NEEDS", "NOTES")


def table(surveys: Mapping[str, Mapping[str, Any] | None]) -> list[str]:
    """`surveys` holds each host's result of `execute_node_plan`, its failure, or nothing if unreachable."""
    notes: dict[str, int] = {}
    folded = defaultdict(list)
    for host, result in sorted(surveys.items()):
        *cells, remarks = _row(result)
        numbers = ",".join(str(notes.setdefault(remark, len(notes) + 1)) for remark in remarks)
        folded[(*cells, numbers)].append(host)
    rows = [HEADER, *((_names(hosts), *cells) for cells, hosts in folded.items())]
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]
    overuse = [job for result in surveys.values() for job in (result or {}).get("node", {}).get("overuse", ())]
    return [*lines, *(f"{number}: {remark}" for remark, number in notes.items()), *_who_is_hurt(overuse)]


def _who_is_hurt(jobs: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    by_user = defaultdict(list)
    for job in jobs:
        by_user[job["user"]].append(job)
    if not by_user:
        return
    yield "Pinning will slow down jobs like these, which now use more CPUs than they asked for:"
    for user, own in sorted(by_user.items(), key=lambda pair: (-len(pair[1]), pair[0]))[:USERS_SHOWN]:
        asked, used = (sum(job[name] for job in own) for name in ("asked", "used"))
        yield f"  {user}: {len(own)} running, with {asked} CPUs asked for and {used:.1f} used"
    if len(by_user) > USERS_SHOWN:
        yield f"  and those of {len(by_user) - USERS_SHOWN} more users"
    yield "They should raise request_cpus. Meanwhile, execute_node_lend_cpus or execute_node_exempt_users helps."


def _row(result: Mapping[str, Any] | None) -> tuple[str, str, str, str, list[str]]:
    if not result or "node" not in result:
        if not result or result.get("unreachable"):
            return "?", "?", "?", "unreachable", []
        return "?", "?", "?", "refused", [" ".join(str(result.get("msg")).split())]
    node = result["node"]
    startd = node["startd"]
    return (
        node["hardware"],
        _change(startd["num_cpus"] or "stopped", node["num_cpus"]),
        _change(startd["affinity"] or "stock", node["affinity"] if node["state"] == "present" else "stock"),
        next(_needs(node, pending(node)["any"])),
        node["notes"],
    )


def _needs(node: Mapping[str, Any], has_changes: bool) -> Iterator[str]:
    if node["startd"]["restart_owed"]:
        yield "restart (under way)" if node["restart"]["turn"] == "restarting" else "restart"
    if node["startd"]["reconfig_owed"]:
        yield "reconfig"
    yield "files" if has_changes else "nothing"


def _change(now: object, planned: object) -> str:
    return str(now) if now == planned else f"{now} -> {planned}"


def _names(hosts: Sequence[str]) -> str:
    more = len(hosts) - NAMES_SHOWN
    return ", ".join(hosts[:NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
