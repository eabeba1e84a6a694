"""Lines for the journal, which reads their priority from the prefix."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress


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
    except OSError as error:
        warning(f"{subject}: {error}")
    except Exception:
        warning(f"{subject}: {traceback.format_exc()}")
