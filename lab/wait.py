"""Bounded waiting."""

import time


def until(condition, what, timeout, explain=lambda: ""):
    """Returns the first true value of `condition()`, or fails with `what` and the text of `explain()`."""
    deadline = time.monotonic() + timeout
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        now = time.monotonic()
        if now > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}.\n{explain()}")
        # A host that is slow to answer needs its time for other things.
        time.sleep(min(max(0.2, 2 * (now - began)), 4))
