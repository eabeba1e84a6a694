"""`corepin serve` runs the pinning service, on the socket that systemd hands over."""

from __future__ import annotations

import argparse
import os
import socket

from .. import paths
from ..service.claims.store import ClaimFiles
from ..service.inputs import Inputs
from ..service.pinning import PinningService
from ..service.publish.publisher import Publisher
from ..service.publish.readiness import Readiness
from ..service.publish.second_starts import SecondStarts
from ..service.publish.slot_attributes import SlotAttributes
from ..service.server import Server
from ..service.support.pending_io import IoWatcher

SYSTEMD_SOCKET_FD = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", default=paths.POLICY)
    parser.add_argument("--holdover", default=paths.HOLDOVER_POLICY)
    parser.add_argument("--switched-off", default=paths.SWITCHED_OFF)
    parser.add_argument("--claims", default=paths.CLAIMS)
    parser.add_argument("--attributes", default=paths.ATTRIBUTES)
    parser.add_argument("--ready", default=paths.READY)
    parser.add_argument("--second-starts", default=paths.SECOND_STARTS)
    parser.add_argument("--wrapper", default=paths.WRAPPER)
    parser.add_argument("--docker", default=paths.DOCKER)
    parser.add_argument("--sysroot", default="/")
    parser.add_argument("--startd", type=int, metavar="PID", help="serve this startd instead of finding the node's own")


def run(args: argparse.Namespace) -> int:
    """Assembles the service from its parts, and serves until the process is stopped."""
    if os.environ.get("LISTEN_FDS") != "1":
        raise ValueError("the service gets its socket from systemd; run: systemctl start corepin.service")
    inputs = Inputs(args.policy, args.holdover, args.switched_off, args.sysroot, args.startd)
    readiness = Readiness(args.ready, args.wrapper, args.docker)
    publisher = Publisher(readiness, SlotAttributes(args.attributes), SecondStarts(args.second_starts))
    service = PinningService(inputs, ClaimFiles(args.claims), IoWatcher(), publisher)
    Server(socket.socket(fileno=SYSTEMD_SOCKET_FD), service).serve_forever()
    return 0
