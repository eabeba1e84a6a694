"""Steers a job's threads with affinity masks. Unlike a smaller cpuset, a mask makes no later call of the job's fail."""

from __future__ import annotations

import errno
from collections.abc import Iterable, Mapping

from ... import kernel
from ...topology.model import Cpus


def read(threads: Iterable[int]) -> dict[int, Cpus]:
    return {thread: kernel.affinity(thread) for thread in threads}


def steer(threads: Iterable[int], given: Cpus, own: Cpus, online: Cpus, chosen: Mapping[int, Cpus]) -> bool:
    """Puts each thread on the `given` CPUs, and returns whether any thread was changed.

    A thread keeps its mask if that lies inside `given` and lacks some of the job's `own` CPUs, since the job must then
    have bound the thread itself. `chosen` has the masks from before the kernel may have wiped them.
    """
    changed, own, all_of_them = False, own & online, given & online
    for thread, now in read(threads).items():
        mask = chosen.get(thread, now)
        is_bound = mask and mask <= given and not mask >= own
        if now and now != (mask if is_bound else all_of_them):
            changed |= _set(thread, mask if is_bound else given)
    return changed


def _set(thread: int, cpus: Cpus) -> bool:
    try:
        kernel.set_affinity(thread, cpus)
    except OSError as error:
        if error.errno != errno.EINVAL:  # the job has put this thread in a cpuset of its own making
            raise
        return False
    return True
