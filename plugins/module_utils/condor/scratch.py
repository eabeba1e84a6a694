"""Reads the ads in a job's scratch directory. The job owns that directory, so nothing in it is taken on trust."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import ExitStack
from typing import NamedTuple

from .. import kernel
from . import processes
from .classad import Ad

MAX_AD_BYTES = 8 << 20
_SAFE_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_ERRORS_A_JOB_CAN_CAUSE = (
    errno.ENOENT,
    errno.ESRCH,
    errno.ENOTDIR,
    errno.ELOOP,
    errno.EACCES,
    errno.ENXIO,
    errno.EAGAIN,
)
_NESTED_FOLDERS = ("htcondor", "scratch", "user")  # STARTER_NESTED_SCRATCH puts the ads in one of these.


class AdFile(NamedTuple):
    """An AdFile is an ad from a scratch directory, with a verdict on whether it can be believed."""

    ad: Ad
    trusted: bool  # This is true if HTCondor wrote the file there, and the job cannot have changed it.


def read_ad(execute_dirs: Iterable[str], starter: int, name: str) -> AdFile:
    """Returns the ad in the file `name` in the scratch directory of the starter with this pid.

    The ad is empty if the file is missing, too large or not a plain file, or is a symbolic link or has hard links.
    """
    for execute in execute_dirs:
        # LVM_HIDE_MOUNT shows the directory only in the starter's mount namespace.
        for top in (f"{execute}/dir_{starter}", f"/proc/{starter}/root{execute}/dir_{starter}"):
            for folder in (".", *_NESTED_FOLDERS):
                try:
                    return _read(top, folder, name)
                except OSError as error:
                    if error.errno not in _ERRORS_A_JOB_CAN_CAUSE:
                        raise
    return AdFile(Ad(), trusted=False)


def exists(execute_dirs: Iterable[str], starter: int) -> bool:
    """Returns whether the starter with this pid has a scratch directory."""
    return any(kernel.exists(f"{execute}/dir_{starter}") for execute in execute_dirs)


def _read(top: str, folder: str, name: str) -> AdFile:
    """Reads the ad in top/folder/name, and follows no symbolic link in any of those three parts."""
    with ExitStack() as opened:

        def open_part(part: str, kind: int = 0, inside: int | None = None) -> int:
            handle = os.open(part, _SAFE_OPEN_FLAGS | kind, dir_fd=inside)
            opened.callback(os.close, handle)
            return handle

        handle = open_part(name, inside=open_part(folder, os.O_DIRECTORY, open_part(top, os.O_DIRECTORY)))
        file = os.fstat(handle)
        if not stat.S_ISREG(file.st_mode) or file.st_nlink != 1 or file.st_size > MAX_AD_BYTES:
            return AdFile(Ad(), trusted=False)
        # A job could rename another of HTCondor's files to this name, but that would move the ctime.
        is_untouched = file.st_ctime_ns == file.st_mtime_ns and not file.st_mode & 0o022
        trusted = is_untouched and file.st_uid in processes.daemon_uids()
        return AdFile(Ad(os.read(handle, file.st_size).decode(errors="replace")), trusted)
