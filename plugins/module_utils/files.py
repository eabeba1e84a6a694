"""Writes and inspects our files. A daemon or a job may read one at any moment, so each is replaced atomically."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path


def mode_of(content: bytes) -> int:
    """Returns the permissions for a file with this content, which is executable if it starts with "#!"."""
    return 0o755 if content.startswith(b"#!") else 0o644


def fingerprint(content: bytes, mode: int | None = None) -> str:
    """Returns a file's mode and SHA-256 hash as one text. By default the mode follows from the content."""
    return f"{mode_of(content) if mode is None else mode:04o} {hashlib.sha256(content).hexdigest()}"


def write(path: str | Path, content: bytes, public: bool = False) -> None:
    """Replaces a file atomically, and creates its directory if that is missing.

    The mode follows from the content, as `mode_of` says. A `public` file gets that mode whatever the umask, and is not
    synced to the disk.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")  # HTCondor skips names that begin with a dot.
    draft.unlink(missing_ok=True)
    try:
        # The mode "x" follows no symbolic link that another user with write access has put in the directory.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode_of(content))) as file:
            file.write(content)
            file.flush()
            if public:
                os.fchmod(file.fileno(), mode_of(content))
            else:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # A failed write names no file by itself.
    finally:
        draft.unlink(missing_ok=True)


def remove(*paths: str | Path) -> None:
    """Removes files and directory trees, and ignores the paths that do not exist."""
    for path in map(Path, paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def existing(*paths: str) -> list[str]:
    """Returns the paths that exist."""
    return list(filter(os.path.exists, paths))


def change_marker(path: str) -> tuple[int, int] | None:
    """Returns a marker that changes when the file is written, replaced or given another mode, or None if missing."""
    try:
        file = os.stat(path)
    except OSError:
        return None
    return file.st_ino, file.st_ctime_ns


def text_of(path: str) -> str | None:
    """Returns the text of a file, or None if the file does not exist."""
    return Path(path).read_text(errors="replace") if os.path.exists(path) else None
