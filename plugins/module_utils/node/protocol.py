"""What crosses the socket. A request is one word and the version; a reply is lines, ended by an empty one.

The reply to `claim` and `join` tells the wrapper what to do, and the reply to `container` tells `corepin docker`.
They skip verbs that they do not know.

    mask CPU...           set this affinity mask
    set NAME VALUE        set this variable
    lower NAME OLD NEW    change this variable, if it still holds OLD
    record NAME VALUE     put this attribute in the job's history
    chirp HOST PORT KEY   where the starter takes those attributes
    fail REASON           the job could not be pinned
"""

from __future__ import annotations

from collections.abc import Iterable

from ..service_client import VERSION, Refusal

MAX_REQUEST = 32
REQUESTS = ("claim", "join", "container", "check", "status")


def parse_request(data: bytes) -> str | None:
    """None while the request is incomplete."""
    if len(data) > MAX_REQUEST:
        raise Refusal(f"a request has at most {MAX_REQUEST} bytes")
    if b"\n" not in data:
        return None
    for request in REQUESTS:
        if data == f"{request} {VERSION}\n".encode():
            return request
    raise Refusal("malformed request")


def reply(lines: Iterable[str]) -> bytes:
    return ("\n".join(line.replace("\n", " ") for line in lines) + "\n\n").encode(errors="replace")
