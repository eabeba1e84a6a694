"""Lines for the journal, which reads their priority from the prefix."""

import sys
from contextlib import suppress


def info(message: str, priority: int = 6) -> None:
    with suppress(OSError):
        sys.stderr.write("".join(f"<{priority}>{line}\n" for line in message.splitlines()))


def warning(message: str) -> None:
    info(message, priority=4)
