"""Steers a job's threads with affinity masks. Unlike a smaller cpuset, a mask makes no later call of the job's fail."""

from __future__ import annotations

import errno
from collections.abc import Iterable, Mapping

from ... import kernel
from ...topology.model import Cpus


def read(threads: Iterable[int]) -> dict[int, Cpus]:
    """Returns the affinity mask of each of these threads."""
    return {thread: kernel.affinity(thread) for thread in threads}


def steer(threads: Iterable[int], given: Cpus, own: Cpus, online: Cpus, earlier_masks: Mapping[int, Cpus]) -> bool:
    """Puts each thread on the `given` CPUs, and returns whether any thread was changed.

    A thread keeps its mask if that lies inside `given` and lacks some of the job's `own` CPUs, since the job must then
    have bound the thread itself. `earlier_masks` has the masks from before the kernel may have wiped them.
    """
    changed = False
    own, given_online = own & online, given & online
    for thread, current in read(threads).items():
        mask = earlier_masks.get(thread, current)
        is_bound = mask and mask <= given and not mask >= own
        if current and current != (mask if is_bound else given_online):
            changed |= _set_mask(thread, mask if is_bound else given)
    return changed


def _set_mask(thread: int, cpus: Cpus) -> bool:
    """Sets the thread's mask, and returns whether the kernel accepted it."""
    try:
        kernel.set_affinity(thread, cpus)
    except OSError as error:
        if error.errno != errno.EINVAL:  # EINVAL means that the job has put this thread in a cpuset of its own making.
            raise
        return False
    return True
