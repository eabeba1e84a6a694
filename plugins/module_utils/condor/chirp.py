"""Chirp, by which a starter takes attributes for its job's history."""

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

FIGURES = (
    *("ChirpCpusWanted", "ChirpPeakThreads", "ChirpCpusBorrowed"),
    *("ChirpRemoteMemoryPercent", "ChirpMoves", "ChirpSplit", "ChirpSplitCaches"),
    *("ChirpCpusUsed", "ChirpBusyCpusWanted", "ChirpBusyCpusUsed", "ChirpSuspendedSeconds"),
    *("ChirpRunStart", "ChirpSlotCpusPerCpu", "ChirpMaxRequestCpus"),
)
OUR_PREFIX = f" ChirpPin* {' '.join(FIGURES)}"  # added to the names that a starter accepts
OUR_ATTRIBUTES = 5 + len(FIGURES)
_LISTENING = "0A"


class Address(NamedTuple):
    host: str
    port: int
    cookie: str


def address(execute_dirs: Iterable[str], starter: int) -> Address | None:
    """The job can write the file that has it, so the address counts only if the starter itself listens there."""
    text = scratch.read_ad(execute_dirs, starter, ".chirp.config").ad.text
    if named := re.fullmatch(r"(\S+) ([0-9]{1,5}) ([a-z]{1,64})", text):
        for host, port, inode in _listeners(socket.AF_INET6 if ":" in named[1] else socket.AF_INET):
            if port == int(named[2]) and f"socket:[{inode}]" in kernel.links(f"/proc/{starter}/fd"):
                return Address(host, port, named[3])
    return None


def requests(cookie: str, attributes: Mapping[str, str | float | None]) -> bytes:
    """The starter answers each line with one of its own."""
    values = {name: classad.literal(value).replace(" ", "\\ ") for name, value in attributes.items()}
    lines = [f"cookie {cookie}", *(f"set_job_attr_delayed {name} {value}" for name, value in values.items())]
    return "".join(f"{line}\n" for line in lines).encode()


def _listeners(family: socket.AddressFamily) -> Iterator[tuple[str, int, str]]:
    """They come first in the kernel's table. The small buffer spares it the rest, which is slow to list."""
    table = "/proc/net/tcp6" if family == socket.AF_INET6 else "/proc/net/tcp"
    with suppress(FileNotFoundError), open(table, "rb", buffering=256) as lines:
        rows = (line.decode().split() for line in islice(lines, 1, None))
        for row in takewhile(lambda row: row[3] == _LISTENING, rows):
            host, _, port = row[1].partition(":")
            packed = b"".join(struct.pack("=I", int(host[at : at + 8], 16)) for at in range(0, len(host), 8))
            yield socket.inet_ntop(family, packed), int(port, 16), row[9]
