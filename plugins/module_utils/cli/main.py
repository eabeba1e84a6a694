"""Parses the command line of `corepin`, and runs the chosen subcommand."""

from __future__ import annotations

import argparse
import importlib
import signal
import sys

from ..service_client import Refusal
from ..topology.model import TopologyError
from ..version import VERSION

# Each subcommand has a module of its name, with `add_arguments` and `run`. Only the chosen module is imported.
COMMANDS = {
    "status": "show which job holds which CPUs, and what limits a job",
    "health": "tell a monitor whether new jobs would start, and be pinned",
    "off": "stop pinning new jobs on this node, also after a reboot or a run",
    "on": "pin new jobs again",
    "metrics": "print the node's state for Prometheus",
    "explain": "say how a running or finished job ran, and what to change",
    "jobs": "rank owners by the core-hours that their jobs wasted or waited for",
    "measure": "find out which way to pin gets the most work out of this idle machine",
    "compare": "tell from a history how pinned jobs did beside unpinned ones",
    "replay": "run the placement on a trace of jobs, or on a node's history",
    "check": "tell whether the service is ready to pin a job",
    "docker": "ask for the CPUs of a Docker job; the starter runs this",
    "restart": "restart the startd once its jobs have ended; the role runs this",
    "serve": "be the pinning service; systemd runs this",
}


def main() -> int:
    """Runs the subcommand and returns its exit status. An expected error is printed without a traceback."""
    parser = argparse.ArgumentParser(prog="corepin", description="CPU placement for HTCondor jobs.")
    parser.add_argument("--version", action="version", version=f"corepin {VERSION}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if sys.argv[1:2] == [name]:
            module = importlib.import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args()
    if sys.argv[1] in ("status", "metrics", "explain", "jobs", "compare", "replay"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # This ends the command quietly under `| head`.
        # A user's name may have characters that the locale lacks.
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return int(args.run(args))
    except (OSError, ValueError, TopologyError, Refusal) as error:
        print(f"corepin: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("corepin: out of memory; give it more, or a shorter history, such as with --since", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
