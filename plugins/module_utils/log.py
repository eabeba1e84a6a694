"""Writes log lines to stderr, each with a prefix from which the journal reads its priority."""

import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# This holds the last error that was logged. A caller clears it first, to learn whether its work has met an error.
last_error: deque[str] = deque(maxlen=1)


def info(message: str, priority: int = 6) -> None:
    """Logs a message at a syslog priority. If it cannot be written, it is dropped."""
    with suppress(OSError):
        sys.stderr.write("".join(f"<{priority}>{line}\n" for line in message.splitlines()))


def warning(message: str) -> None:
    info(message, priority=4)


@contextmanager
def surviving(subject: object) -> Iterator[None]:
    """Logs any error in the block and goes on after it, so that one job's trouble does not reach the others."""
    try:
        yield
    except Exception as error:
        failure(subject, error)


def failure(subject: object, error: Exception) -> None:
    """Logs an error, with its traceback unless it is an OSError, and records it in `last_error`."""
    last_error.append(f"{type(error).__name__}: {error}")
    warning(f"{subject}: {error if isinstance(error, OSError) else traceback.format_exc()}")
