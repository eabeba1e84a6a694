"""What earlier runs have left on the node, so that this one can skip all that is right."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from .. import paths, service_client

PATHS = {name.lower(): value for name, value in vars(paths).items() if name.isupper()}

_FILES = (
    *(paths.POLICY, paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY, paths.FALLBACK),
    *(paths.COMMAND, paths.WRAPPER, paths.SELF_TEST, paths.SERVICE_UNIT, paths.SOCKET_UNIT),
)
_ENABLED = (
    "/etc/systemd/system/sockets.target.wants/corepin.socket",
    "/etc/systemd/system/multi-user.target.wants/corepin.service",
)


def fingerprint(mode: str, content: bytes) -> str:
    return f"{mode} {hashlib.sha256(content).hexdigest()}"


def fingerprints(config: str) -> dict[str, str]:
    """Of each of our files that exists."""
    return {
        str(path): fingerprint(f"{path.stat().st_mode & 0o7777:04o}", path.read_bytes())
        for path in (*map(Path, (config, *_FILES)), *Path(paths.HELPERS).glob("*"))
        if path.exists()
    }


def missing_directories() -> list[str]:
    return sorted({os.path.dirname(path) for path in _FILES if not os.path.isdir(os.path.dirname(path))})


def existing(*wanted: str) -> list[str]:
    return list(filter(os.path.exists, wanted))


def text_of(path: str) -> str | None:
    return Path(path).read_text(errors="replace") if os.path.exists(path) else None


def service_is_ready() -> bool:
    """Whether the installed program is the one that answers, and will start at boot."""
    try:
        answer = service_client.ask(paths.SOCKET, "check", timeout=5)
        return answer == f"ready {os.stat(paths.COMMAND).st_mtime_ns}" and all(map(os.path.exists, _ENABLED))
    except (OSError, service_client.Refusal):
        return False
