"""The service's socket loop. Any user may connect, so no caller can make it wait or take much of its time."""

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
from .support.errands import Errand, Errands, NotYet

PATIENCE_SECONDS = 1.0  # to send a request, and again to read the reply
MAX_WAITING = 300  # connections of one user
BURST_SECONDS = 0.25  # of the service's CPU time that a user may take at once
STEADY_SHARE = 0.05  # and in the long run
TICK_SECONDS = 5.0
SLICE_SECONDS = 0.002  # of a tick's work, before callers get their turn
TOO_MANY = "too many requests from this user"


class Caller(NamedTuple):
    pid: int
    uid: int


class Answer(NamedTuple):
    lines: list[str]
    awaited: Errand | None = None  # the connection stays open until this is done


class Answerer(Protocol):
    errands: Errands

    def answer(self, request: str, caller: Caller) -> Answer: ...

    def is_starting_job(self, caller: Caller) -> bool: ...

    def tick(self) -> Iterator[None]: ...


class Allowances:
    """The CPU time that each user's requests have cost, forgotten at a steady rate."""

    def __init__(self) -> None:
        self._paid_off: dict[int, float] = {}

    def exhausted(self, uid: int) -> bool:
        return uid not in daemon_uids() and self._paid_off.get(uid, 0) - time.monotonic() > BURST_SECONDS / STEADY_SHARE

    @contextmanager
    def charging(self, uid: int) -> Iterator[None]:
        before = time.process_time()
        yield
        owed_until = max(self._paid_off.get(uid, 0), time.monotonic())
        self._paid_off[uid] = owed_until + (time.process_time() - before) / STEADY_SHARE


@dataclass
class _Exchange:
    caller: Caller
    deadline: float
    received: bytes = b""
    request: str | None = None
    unsent: bytes | None = None  # None until it is answered
    awaited: Errand | None = None


class Server:
    def __init__(self, listener: socket.socket, service: Answerer) -> None:
        self._listener = listener
        self._service = service
        self._allowances = Allowances()
        self._open: dict[socket.socket, _Exchange] = {}  # by deadline
        self._waiting: Counter[int] = Counter()
        self._selector = selectors.DefaultSelector()
        listener.setblocking(False)
        self._selector.register(listener, selectors.EVENT_READ)
        self._selector.register(service.errands, selectors.EVENT_READ)

    def serve_forever(self) -> None:
        next_tick, steps = 0.0, None
        while True:
            if time.monotonic() >= next_tick:
                steps = steps or self._service.tick()
                pause = time.monotonic() + SLICE_SECONDS
                if not any(time.monotonic() > pause for _ in steps):
                    next_tick, steps = time.monotonic() + TICK_SECONDS, None
            wake = min(next_tick, next((exchange.deadline for exchange in self._open.values()), next_tick))
            for key, _ in self._selector.select(wake - time.monotonic()):
                if key.fileobj is self._listener:
                    self._accept()
                elif key.fileobj is self._service.errands:
                    self._service.errands.advance()
                elif key.data in self._open:
                    self._advance(key.data)
            for connection in [each for each, its in self._open.items() if its.awaited and its.awaited.is_done]:
                self._advance(connection)
            self._drop_slow()

    def _accept(self) -> None:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError:  # out of descriptors: the caller still waits, so asking again at once would spin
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
        self._open[connection] = _Exchange(caller, time.monotonic() + PATIENCE_SECONDS)
        self._waiting[uid] += 1
        self._selector.register(connection, selectors.EVENT_READ, connection)
        self._advance(connection)

    def _advance(self, connection: socket.socket) -> None:
        exchange = self._open[connection]
        with self._allowances.charging(exchange.caller.uid):
            try:
                if self._goes_on(connection, exchange):
                    return
            except BlockingIOError:
                return
            except Refusal as refusal:
                _refuse(connection, str(refusal))
            except ConnectionError:
                pass
            self._close(connection)

    def _goes_on(self, connection: socket.socket, exchange: _Exchange) -> bool:
        if not exchange.request:
            self._receive(connection, exchange)
        elif exchange.awaited and not exchange.unsent:
            with suppress(BlockingIOError):
                connection.recv(1)
                return False  # the caller has stopped waiting
        if exchange.request and exchange.unsent is None:
            self._answer(connection, exchange, exchange.request)
        if exchange.unsent:
            exchange.unsent = exchange.unsent[connection.send(exchange.unsent) :]
            self._selector.modify(
                connection, selectors.EVENT_WRITE if exchange.unsent else selectors.EVENT_READ, connection
            )
        return exchange.unsent != b"" or bool(exchange.awaited and not exchange.awaited.is_done)

    def _receive(self, connection: socket.socket, exchange: _Exchange) -> None:
        data = connection.recv(protocol.MAX_REQUEST + 1)
        if not data:
            raise ConnectionAbortedError
        exchange.received += data
        request = protocol.parse_request(exchange.received)
        # Again, since a user may open many connections while they cost nothing, and then use them all.
        is_greedy = request and self._allowances.exhausted(exchange.caller.uid)
        is_wrappers = request in ("claim", "join")
        if is_greedy and not (is_wrappers and self._service.is_starting_job(exchange.caller)):
            raise Refusal(TOO_MANY)
        exchange.request = request

    def _answer(self, connection: socket.socket, exchange: _Exchange, request: str) -> None:
        connection.send(b"")  # fails if the caller gave up waiting: its job runs by now, and gets no claim
        try:
            lines, exchange.awaited = self._service.answer(request, exchange.caller)
            exchange.unsent = protocol.reply(lines)
        except NotYet as later:
            exchange.awaited = later.errand
        self._give_time(connection)

    def _give_time(self, connection: socket.socket) -> None:
        self._open[connection] = self._open.pop(connection)
        self._open[connection].deadline = time.monotonic() + PATIENCE_SECONDS

    def _drop_slow(self) -> None:
        while self._open:
            connection, exchange = next(iter(self._open.items()))
            if exchange.deadline > time.monotonic():
                return
            self._advance(connection)  # the delay may have been ours
            if connection in self._open and exchange.awaited and not exchange.unsent:
                self._give_time(connection)
            elif connection in self._open and exchange.deadline <= time.monotonic():
                self._close(connection)

    def _close(self, connection: socket.socket) -> None:
        self._waiting[self._open.pop(connection).caller.uid] -= 1
        self._selector.unregister(connection)
        connection.close()


def _refuse(connection: socket.socket, reason: str) -> None:
    with suppress(OSError):
        connection.send(protocol.reply([f"fail {reason}"]))
