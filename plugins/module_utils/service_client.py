"""Asks the pinning service a question that has a one-line answer."""

from __future__ import annotations

import socket

VERSION = 1  # Each request carries this version of the protocol.


class Refusal(Exception):
    """The service has refused a request, or has not answered it."""


def ask(path: str, request: str, timeout: float) -> str:
    """Sends a request to the service's socket at `path`, and returns the answer or raises Refusal."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(timeout)
        try:
            connection.connect(path)
            connection.sendall(f"{request} {VERSION}\n".encode())
            answer = connection.makefile(encoding="utf-8").readline().strip()
        except OSError as error:
            raise Refusal(f"the service does not answer on {path}: {error}") from None
    if not answer or answer.startswith("fail "):
        raise Refusal(answer.removeprefix("fail ") or "the service closed the connection")
    return answer
