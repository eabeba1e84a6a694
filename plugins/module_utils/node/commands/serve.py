"""`corepin serve`: be the pinning service, on the socket that systemd hands over."""

from __future__ import annotations

import argparse
import os
import socket

from ... import paths
from ..service.claims import ClaimFiles
from ..service.inputs import Inputs
from ..service.pinning import PinningService
from ..service.server import Server
from ..service.telling import Telling

SYSTEMD_SOCKET_FD = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", default=paths.POLICY)
    parser.add_argument("--holdover", default=paths.HOLDOVER_POLICY)
    parser.add_argument("--claims", default=paths.CLAIMS)
    parser.add_argument("--sysroot", default="/")
    parser.add_argument("--startd", type=int, metavar="PID", help="serve this startd instead of finding the node's own")


def run(args: argparse.Namespace) -> int:
    if os.environ.get("LISTEN_FDS") != "1":
        raise ValueError("the service gets its socket from systemd; run: systemctl start corepin.service")
    inputs = Inputs(args.policy, args.holdover, args.sysroot, args.startd)
    service = PinningService(
        inputs, ClaimFiles(args.claims), Telling(os.path.join(os.path.dirname(args.claims), paths.COUNTS_NAME))
    )
    Server(socket.socket(fileno=SYSTEMD_SOCKET_FD), service).serve_forever()
    return 0
