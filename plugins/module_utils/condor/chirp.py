"""Speaks Chirp, the protocol by which a starter takes attributes for its job's history."""

from __future__ import annotations

import re
import socket
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from .. import kernel
from . import classad, scratch

# These attributes hold what the service has measured of a job.
FIGURES = (
    *("ChirpCpusWanted", "ChirpPeakThreads", "ChirpCpusBorrowed"),
    *("ChirpRemoteMemoryPercent", "ChirpMoves", "ChirpSplit", "ChirpSplitCaches"),
    *("ChirpCpusUsed", "ChirpBusyCpusWanted", "ChirpBusyCpusUsed", "ChirpSuspendedSeconds"),
    *("ChirpRunStart", "ChirpSlotCpusPerCpu", "ChirpMaxRequestCpus"),
)
OUR_PREFIX = f" ChirpPin* {' '.join(FIGURES)}"  # This is added to the attribute names that a starter accepts.
OUR_ATTRIBUTES = 5 + len(FIGURES)  # the number of attributes that we may send for a job
_LISTENING = "0A"  # the state LISTEN in /proc/net/tcp


class Address(NamedTuple):
    """An Address says where a starter listens for Chirp, and which cookie it expects."""

    host: str
    port: int
    cookie: str


def address(execute_dirs: Iterable[str], starter: int) -> Address | None:
    """Returns the Chirp address of the starter with this pid, or None if it has none.

    The job can write the file that holds the address, so the address counts only if the starter itself listens there.
    """
    text = scratch.read_ad(execute_dirs, starter, ".chirp.config").ad.text
    if named := re.fullmatch(r"(\S+) ([0-9]{1,5}) ([a-z]{1,64})", text):
        for host, port, inode in _listeners(socket.AF_INET6 if ":" in named[1] else socket.AF_INET):
            if port == int(named[2]) and f"socket:[{inode}]" in kernel.links(f"/proc/{starter}/fd"):
                return Address(host, port, named[3])
    return None


def requests(cookie: str, attributes: Mapping[str, str | float | None]) -> bytes:
    """Returns the Chirp requests that log in and set these attributes.

    The starter answers each line with one line of its own.
    """
    values = {name: classad.literal(value).replace(" ", "\\ ") for name, value in attributes.items()}
    lines = [f"cookie {cookie}", *(f"set_job_attr_delayed {name} {value}" for name, value in values.items())]
    return "".join(f"{line}\n" for line in lines).encode()


def _listeners(family: socket.AddressFamily) -> Iterator[tuple[str, int, str]]:
    """Yields the host, port and inode of each listening TCP socket.

    Listening sockets come first in the kernel's table. The small buffer spares the kernel the rest of the table, which
    is slow to list.
    """
    table = "/proc/net/tcp6" if family == socket.AF_INET6 else "/proc/net/tcp"
    with suppress(FileNotFoundError), open(table, "rb", buffering=256) as lines:
        rows = (line.decode().split() for line in islice(lines, 1, None))
        for row in takewhile(lambda row: row[3] == _LISTENING, rows):
            host, _, port = row[1].partition(":")
            packed = b"".join(struct.pack("=I", int(host[at : at + 8], 16)) for at in range(0, len(host), 8))
            yield socket.inet_ntop(family, packed), int(port, 16), row[9]
