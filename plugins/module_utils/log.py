"""Lines for the journal, which reads their priority from the prefix."""

import sys
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

survived: deque[str] = deque(maxlen=1)  # the last error, for whoever has cleared this before


def info(message: str, priority: int = 6) -> None:
    with suppress(OSError):
        sys.stderr.write("".join(f"<{priority}>{line}\n" for line in message.splitlines()))


def warning(message: str) -> None:
    info(message, priority=4)


@contextmanager
def surviving(subject: object) -> Iterator[None]:
    """Logs an error and goes on after the block, so that one job's trouble does not reach the others."""
    try:
        yield
    except Exception as error:
        failure(subject, error)


def failure(subject: object, error: Exception) -> None:
    survived.append(f"{type(error).__name__}: {error}")
    warning(f"{subject}: {error if isinstance(error, OSError) else traceback.format_exc()}")
