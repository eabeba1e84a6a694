"""Chooses between hwloc and sysfs as the source of the topology, and limits how long the source may take."""

from __future__ import annotations

import os
from concurrent.futures import Future
from threading import Thread

from . import hwloc, sysfs
from .model import Topology, TopologyError

SOURCES = ("auto", "hwloc", "sysfs")
# These are the arguments of `discover`, in the form of an Ansible module's argument spec.
ARGUMENTS = {
    "source": {"type": "str", "choices": list(SOURCES), "default": "auto"},
    "sysroot": {"type": "path", "default": "/"},
    "timeout": {"type": "float", "default": 30},
}

MAX_TIMEOUT = 3600
_GRACE = 1  # The wait is this many seconds longer than lstopo's timeout, so that the error can name lstopo.


def discover(source: str = "auto", sysroot: str = "/", timeout: float = 30) -> Topology:
    """Returns the machine's topology, or raises `TopologyError` if the source fails or exceeds the timeout.

    The source `auto` means hwloc if it is installed, and sysfs otherwise. A source that fails is never replaced by the
    other.
    """
    if source not in SOURCES:
        raise TopologyError(f"the source {source!r} is not one of {', '.join(SOURCES)}")
    if not 0 < timeout <= MAX_TIMEOUT:
        raise TopologyError(f"the timeout must be a positive number of seconds, up to {MAX_TIMEOUT}, not {timeout:g}")
    if source == "auto":
        source = "hwloc" if hwloc.find_lstopo() else "sysfs"
    answer: Future[Topology] = Future()

    def read() -> None:
        try:
            if not os.path.isdir(sysroot):
                raise TopologyError(f"the sysroot {sysroot!r} is not a directory")
            answer.set_result(hwloc.read(sysroot, timeout) if source == "hwloc" else sysfs.read(sysroot))
        except Exception as error:
            answer.set_exception(error)

    # A read that is stuck in the kernel cannot be interrupted, only left behind.
    reader = Thread(target=read, daemon=True)
    reader.start()
    reader.join(timeout + _GRACE)
    if not answer.done():
        raise TopologyError(f"{source}, reading {sysroot}, did not answer within {timeout:g} s")
    return answer.result()
