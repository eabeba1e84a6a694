"""Reads what earlier runs have installed on the node, so that this run can skip all that is already right."""

from __future__ import annotations

import os
import zipfile
from contextlib import suppress
from pathlib import Path

from .. import files, paths, service_client
from ..plan import changes, config_file
from ..policy import Policy

_FILES = (
    *(paths.POLICY, paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY, paths.FALLBACK),
    *(paths.COMMAND, paths.WRAPPER, paths.SERVICE_UNIT, paths.SOCKET_UNIT),
)
_ENABLED = (
    "/etc/systemd/system/sockets.target.wants/corepin.socket",
    "/etc/systemd/system/multi-user.target.wants/corepin.service",
)


def fingerprints(config: str) -> dict[str, str]:
    """Returns the fingerprint of each of our files that exists, by path. `config` is our config file's path."""
    found = {}
    for path in (*map(Path, (config, *_FILES)), *Path(paths.HELPERS).glob("[!.]*")):
        with suppress(FileNotFoundError):
            found[str(path)] = files.fingerprint(path.read_bytes(), path.stat().st_mode & 0o7777)
    return found


def version(own_file: str) -> str:
    """Returns the version of the collection that has configured the node, or "" if none has.

    The version comes from our config file `own_file`, or else from the installed command. If neither records one, the
    result is changes.UNRECORDED_VERSION.
    """
    text = files.text_of(own_file) or ""
    if not config_file.digest_in(text):
        return ""
    if recorded := changes.version_in(text):
        return recorded
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(paths.COMMAND) as command:
        return command.read("corepin/version.py").decode().split('"')[-2]
    return changes.UNRECORDED_VERSION


def metrics_dir() -> str:
    """Returns the metrics directory that the installed policy names, or "" if there is none."""
    with suppress(ValueError):
        return Policy.loads(files.text_of(paths.POLICY) or "").metrics_dir
    return ""


def service_is_ready() -> bool:
    """Returns whether the service answers, runs the program that is installed, and will start at boot."""
    try:
        answer = service_client.ask(paths.SOCKET, "check", timeout=5)
        return answer == f"ready {os.stat(paths.COMMAND).st_mtime_ns}" and all(map(os.path.exists, _ENABLED))
    except (OSError, service_client.Refusal):
        return False
