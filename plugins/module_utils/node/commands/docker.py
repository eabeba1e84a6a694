"""`corepin docker`: asks for a Docker job's CPUs, and prints the options of `docker create` that give them."""

from __future__ import annotations

import argparse
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ... import paths
from .. import wrapper

PATIENCE_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The service reads --started and the job's user from this command line."""
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")
    parser.add_argument("--started", metavar="ID", help="only tell the service the container's id")
    parser.add_argument("create", nargs="*", help="after --, the arguments of `docker create`")


def run(args: argparse.Namespace) -> int:
    try:
        os.stat(args.socket)  # a stopped service is not waited for
        reply = [
            line.decode().split(" ", 1) for line in wrapper.ask(args.socket, b"container", PATIENCE_SECONDS) if line
        ]
        print(*_options(reply, args.create))
    except OSError as error:
        wrapper.log(f"runs unpinned: {error}", {b"_CONDOR_SLOT": b"Docker"})
        return 1
    with suppress(OSError, ValueError, OverflowError):
        _record(reply)
    return 0


def _options(reply: Sequence[Sequence[str]], create: Sequence[str]) -> Iterator[str]:
    for verb, rest in reply:
        name, *values = rest.split()
        if verb == "fail":
            raise OSError(rest)
        if verb == "mask":
            yield f"--cpuset-cpus={rest.replace(' ', ',')}"
        elif verb == "set" or (verb == "lower" and f"{name}={values[0]}" in create):
            yield f"--env={name}={''.join(values[-1:])}"


def _record(reply: Sequence[Sequence[str]]) -> None:
    for address in (rest for verb, rest in reply if verb == "chirp"):
        host = address.split()[0]
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.bind((host, 0))  # fails unless the address is this machine's
        wrapper.tell_starter(address.encode(), [rest.encode() for verb, rest in reply if verb == "record"], patience=1)
