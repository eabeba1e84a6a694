"""Runs the service's socket loop.

Any user may connect, so no caller is allowed to block it or take much of its time.
"""

from __future__ import annotations

import selectors
import socket
import struct
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ..condor.processes import daemon_uids
from ..service_client import Refusal
from .support import protocol
from .support.pending_io import IoWatcher, NotYet, PendingIo

TIMEOUT_SECONDS = 1.0  # A caller has this long to send its request, and as long again to read the reply.
MAX_WAITING = 300  # open connections of one user
BURST_SECONDS = 0.25  # A user may take this much of the service's CPU time at once.
STEADY_SHARE = 0.05  # A user may take this part of the service's time in the long run.
TICK_SECONDS = 5.0  # the pause between two polls
SLICE_SECONDS = 0.002  # A poll works for this long before callers get their turn.
TOO_MANY = "too many requests from this user"


class Caller(NamedTuple):
    """A Caller is the process at the other end of a connection, as the kernel names it."""

    pid: int
    uid: int


class Answer(NamedTuple):
    """An Answer holds the lines of a reply."""

    lines: list[str]
    awaited: PendingIo | None = None  # The connection stays open until this I/O is done.


class Answerer(Protocol):
    """An Answerer is what the server needs of the service. pinning.py has the real one."""

    io_watcher: IoWatcher

    def answer(self, request: str, caller: Caller) -> Answer: ...

    def is_starting_job(self, caller: Caller) -> bool: ...

    def tick(self) -> Iterator[None]: ...


class Allowances:
    """Allowances limit the CPU time that each user's requests may cost the service.

    A user may run up a debt of BURST_SECONDS, and STEADY_SHARE seconds of it are forgiven in each second. So a debt of
    0.25 s is gone after 5 s.
    """

    def __init__(self) -> None:
        self._forgiven_at: dict[int, float] = {}  # by uid, the time at which all its cost will have been forgiven

    def exhausted(self, uid: int) -> bool:
        """Returns whether this user has used up the allowance. Root and HTCondor's account have no limit."""
        return (
            uid not in daemon_uids() and self._forgiven_at.get(uid, 0) - time.monotonic() > BURST_SECONDS / STEADY_SHARE
        )

    @contextmanager
    def charging(self, uid: int) -> Iterator[None]:
        """Charges the CPU time that the block takes to this user."""
        before = time.process_time()
        yield
        start = max(self._forgiven_at.get(uid, 0), time.monotonic())
        self._forgiven_at[uid] = start + (time.process_time() - before) / STEADY_SHARE


@dataclass
class _Exchange:
    """An _Exchange is the state of one open connection, from its request to the end of its reply."""

    caller: Caller
    deadline: float
    received: bytes = b""
    request: str | None = None
    unsent: bytes | None = None  # the rest of the reply, or None until the request is answered
    awaited: PendingIo | None = None


class Server:
    """The Server answers all callers and runs the service's polls, in one thread that never blocks on a caller."""

    def __init__(self, listener: socket.socket, service: Answerer) -> None:
        self._listener = listener
        self._service = service
        self._allowances = Allowances()
        self._open: dict[socket.socket, _Exchange] = {}  # in the order of their deadlines
        self._waiting: Counter[int] = Counter()  # open connections, by uid
        self._selector = selectors.DefaultSelector()
        listener.setblocking(False)
        self._selector.register(listener, selectors.EVENT_READ)
        self._selector.register(service.io_watcher, selectors.EVENT_READ)

    def serve_forever(self) -> None:
        """Alternates between short slices of the service's poll and whatever I/O is ready."""
        next_tick, steps = 0.0, None
        while True:
            if time.monotonic() >= next_tick:
                steps = steps or self._service.tick()
                pause = time.monotonic() + SLICE_SECONDS
                if not any(time.monotonic() > pause for _ in steps):
                    next_tick, steps = time.monotonic() + TICK_SECONDS, None
            first_deadline = next((exchange.deadline for exchange in self._open.values()), next_tick)
            wake = min(next_tick, first_deadline)
            for key, _ in self._selector.select(wake - time.monotonic()):
                if key.fileobj is self._listener:
                    self._accept()
                elif key.fileobj is self._service.io_watcher:
                    self._service.io_watcher.advance()
                elif key.data in self._open:
                    self._advance(key.data)
            for connection in [each for each, its in self._open.items() if its.awaited and its.awaited.is_done]:
                self._advance(connection)
            self._close_overdue()

    def _accept(self) -> None:
        """Accepts one connection, or refuses it if its user has too many open or has used up the allowance.

        The wrapper of a starting job is accepted all the same, up to twice the usual number of connections.
        """
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError:  # We are out of descriptors. The caller still waits, so trying again at once would spin.
            time.sleep(0.05)
            return
        connection.setblocking(False)
        pid, uid, _ = struct.unpack("iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        caller = Caller(pid, uid)
        waiting = self._waiting[uid]
        is_greedy = self._allowances.exhausted(uid) or waiting >= MAX_WAITING
        # Flooding must not be a way to have one's own next job run unpinned.
        if is_greedy and (waiting >= 2 * MAX_WAITING or not self._service.is_starting_job(caller)):
            _refuse(connection, TOO_MANY)
            connection.close()
            return
        self._open[connection] = _Exchange(caller, time.monotonic() + TIMEOUT_SECONDS)
        self._waiting[uid] += 1
        self._selector.register(connection, selectors.EVENT_READ, connection)
        self._advance(connection)

    def _advance(self, connection: socket.socket) -> None:
        """Takes the exchange as far as it can go without blocking, and closes the connection once it is over."""
        exchange = self._open[connection]
        with self._allowances.charging(exchange.caller.uid):
            try:
                if self._transfer(connection, exchange):
                    return
            except BlockingIOError:
                return
            except Refusal as refusal:
                _refuse(connection, str(refusal))
            except ConnectionError:
                pass
            self._close(connection)

    def _transfer(self, connection: socket.socket, exchange: _Exchange) -> bool:
        """Receives, answers and sends as far as possible, and returns whether the connection must stay open."""
        if not exchange.request:
            self._receive(connection, exchange)
        elif exchange.awaited and not exchange.unsent:
            with suppress(BlockingIOError):
                connection.recv(1)
                return False  # The caller has stopped waiting.
        if exchange.request and exchange.unsent is None:
            self._answer(connection, exchange, exchange.request)
        if exchange.unsent:
            exchange.unsent = exchange.unsent[connection.send(exchange.unsent) :]
            self._selector.modify(
                connection, selectors.EVENT_WRITE if exchange.unsent else selectors.EVENT_READ, connection
            )
        return exchange.unsent != b"" or bool(exchange.awaited and not exchange.awaited.is_done)

    def _receive(self, connection: socket.socket, exchange: _Exchange) -> None:
        """Reads more of the request, and stores its word in the exchange once it is complete.

        Raises a Refusal if the request is malformed, or if its user has used up the allowance and is not starting a
        job.
        """
        data = connection.recv(protocol.MAX_REQUEST + 1)
        if not data:
            raise ConnectionAbortedError
        exchange.received += data
        request = protocol.parse_request(exchange.received)
        # This is checked again, since a user may open many connections for free, and then use them all.
        is_greedy = request and self._allowances.exhausted(exchange.caller.uid)
        is_from_wrapper = request in ("claim", "join")
        if is_greedy and not (is_from_wrapper and self._service.is_starting_job(exchange.caller)):
            raise Refusal(TOO_MANY)
        exchange.request = request

    def _answer(self, connection: socket.socket, exchange: _Exchange, request: str) -> None:
        """Gets the service's reply to the request, or notes the pending I/O that the reply has to wait for."""
        # This fails if the caller has given up waiting. Its job runs by now, and must get no claim.
        connection.send(b"")
        try:
            lines, exchange.awaited = self._service.answer(request, exchange.caller)
            exchange.unsent = protocol.reply(lines)
        except NotYet as later:
            exchange.awaited = later.pending
        self._extend_deadline(connection)

    def _extend_deadline(self, connection: socket.socket) -> None:
        """Gives the connection a new deadline, and moves it to the end so that the deadlines stay in order."""
        self._open[connection] = self._open.pop(connection)
        self._open[connection].deadline = time.monotonic() + TIMEOUT_SECONDS

    def _close_overdue(self) -> None:
        """Closes the connections that are past their deadlines, except those that wait for the service's own I/O."""
        while self._open:
            connection, exchange = next(iter(self._open.items()))
            if exchange.deadline > time.monotonic():
                return
            self._advance(connection)  # The delay may have been ours.
            if connection in self._open and exchange.awaited and not exchange.unsent:
                self._extend_deadline(connection)
            elif connection in self._open and exchange.deadline <= time.monotonic():
                self._close(connection)

    def _close(self, connection: socket.socket) -> None:
        self._waiting[self._open.pop(connection).caller.uid] -= 1
        self._selector.unregister(connection)
        connection.close()


def _refuse(connection: socket.socket, reason: str) -> None:
    """Sends the caller a reply that says why it is refused, if the connection still takes one."""
    with suppress(OSError):
        connection.send(protocol.reply([f"fail {reason}"]))
