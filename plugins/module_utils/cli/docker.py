"""`corepin docker` asks for a Docker job's CPUs, and prints the options of `docker create` that pin it to them."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator, Sequence

from .. import paths, wrapper

TIMEOUT_SECONDS = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds the command's arguments.

    Nothing here uses --started. The service reads it, and the job's user, from this process's command line.
    """
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")
    parser.add_argument("--started", metavar="ID", help="only tell the service the container's id")
    parser.add_argument("create", nargs="*", help="after --, the arguments of `docker create`")


def run(args: argparse.Namespace) -> int:
    """Asks the service and prints the options. Returns 1, so that the job runs unpinned, if the request fails."""
    try:
        os.stat(args.socket)  # This fails at once if the service is stopped, so the job does not wait for it.
        reply = [
            line.decode().split(" ", 1) for line in wrapper.ask(args.socket, b"container 1", TIMEOUT_SECONDS) if line
        ]
        print(*_options(reply, args.create))
    except OSError as error:
        wrapper.log(f"a Docker job runs unpinned: {error}")
        return 1
    return 0


def _options(reply: Sequence[Sequence[str]], create: Sequence[str]) -> Iterator[str]:
    """Yields the options of `docker create` that carry out the service's reply.

    The verb "fence" gives the container's cpuset, and "set" gives an environment variable. "lower" changes a variable
    only if `create`, the starter's arguments, has it at the value that the service expects.
    """
    for verb, rest in reply:
        name, *values = rest.split()
        if verb == "fence":
            yield f"--cpuset-cpus={name}"
            yield from (f"--cpuset-mems={nodes}" for nodes in values)
        elif verb == "set" or (verb == "lower" and f"{name}={values[0]}" in create):
            yield f"--env={name}={''.join(values[-1:])}"
