"""Defines the protocol on the service's socket.

A request is one line with a word and the protocol's version. A reply is any number of lines, ended by an empty one.

    claim         the wrapper asks for the CPUs of a job that is starting
    join          the wrapper of a condor_ssh_to_job session asks for the CPUs of its job
    container     `corepin docker` asks for a new container's CPUs, or reports the container's id
    unrunnable    the wrapper reports that it could not run the job's program
    check         a caller asks whether a new job would be pinned
    status        a caller asks for the node's status, as JSON

The reply to `claim` and `join` instructs the wrapper, and the reply to `container` instructs `corepin docker`.
Both skip verbs that they do not know.

    mask CPU...           set this affinity mask
    fence CPUS [NODES]    give the container this cpuset, and bind its memory to these NUMA nodes
    set NAME VALUE        set this variable
    lower NAME OLD NEW    change this variable, if it still holds OLD
    fail REASON           the job could not be pinned
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...service_client import VERSION, Refusal

MAX_REQUEST = 1024
_REQUEST = re.compile(rf"(claim|join|container|unrunnable|check|status) {VERSION}\n")


def parse_request(data: bytes) -> str | None:
    """Returns the request's word, or None while the request is incomplete. Raises a Refusal if it is malformed."""
    if len(data) > MAX_REQUEST:
        raise Refusal(f"a request has at most {MAX_REQUEST} bytes")
    if b"\n" not in data:
        return None
    if not (match := _REQUEST.fullmatch(data.decode(errors="replace"))):
        raise Refusal("malformed request")
    return match[1]


def reply(lines: Iterable[str]) -> bytes:
    """Returns the bytes of a reply with these lines. A newline inside a line becomes a space."""
    return ("\n".join(line.replace("\n", " ") for line in lines) + "\n\n").encode(errors="replace")
