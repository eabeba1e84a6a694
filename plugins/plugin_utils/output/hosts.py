"""Names hosts in few words, however many there are."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

MESSAGES_SHOWN = 4


def natural_sort_key(name: str) -> str:
    """Returns a sort key that puts node2 before node10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def named(hosts: Iterable[str], shown: int = 5) -> str:
    """Returns the first few host names in natural order, and then a count of the rest."""
    names = sorted(hosts, key=natural_sort_key)
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")


def by_message(messages: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yields a line for each distinct message, with the hosts that share it.

    `messages` holds pairs of a host and a message. The commonest messages come first, and those past MESSAGES_SHOWN are
    only counted.
    """
    sharing = defaultdict(list)
    for host, message in messages:
        sharing[message].append(host)
    ordered = sorted(sharing.items(), key=lambda pair: -len(pair[1]))
    for message, hosts in ordered[:MESSAGES_SHOWN]:
        yield f"  {named(hosts)}: {message}"
    if rest := ordered[MESSAGES_SHOWN:]:
        others = {host for _, hosts in rest for host in hosts}
        yield f"  and {len(rest)} more, on {named(others)}; corepin.htcondor.plan shows them"
