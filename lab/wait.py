"""Bounded waiting."""

import time

DOUBTS = 15  # in one timeout


def until(condition, what, timeout, explain=lambda: "", fail_if_hopeless=lambda: None):
    """Returns the first true value of `condition()`, or fails with `what` and the text of `explain()`.

    `fail_if_hopeless` is called only now and then, so it may be dear.
    """
    doubted = time.monotonic()
    deadline = doubted + timeout
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        now = time.monotonic()
        if now > deadline:
            raise TimeoutError(f"Waited {timeout} s for {what}.\n{explain()}")
        if now > doubted + timeout / DOUBTS:
            fail_if_hopeless()
            doubted = now
        # A host that is slow to answer needs its time for other things.
        time.sleep(min(max(0.3, 5 * (now - began)), 4))
