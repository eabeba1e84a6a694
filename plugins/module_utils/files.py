"""The files that we write. A daemon or a job may read one at any moment, so none is ever seen half written."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path


def mode_of(content: bytes) -> int:
    return 0o755 if content.startswith(b"#!") else 0o644


def fingerprint(content: bytes, mode: int | None = None) -> str:
    return f"{mode_of(content) if mode is None else mode:04o} {hashlib.sha256(content).hexdigest()}"


def write(path: str | Path, content: bytes, public: bool = False) -> None:
    """A `public` file can be read by all whatever the umask, and is not waited for until it is on the disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")  # HTCondor skips names that begin with a dot
    draft.unlink(missing_ok=True)
    try:
        # "x" follows no link that another owner of the directory has put there.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode_of(content))) as file:
            file.write(content)
            file.flush()
            if public:
                os.fchmod(file.fileno(), mode_of(content))
            else:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # a failed write names no file
    finally:
        draft.unlink(missing_ok=True)


def remove(*paths: str | Path) -> None:
    for path in map(Path, paths):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def existing(*paths: str) -> list[str]:
    return list(filter(os.path.exists, paths))


def version(path: str) -> tuple[int, int] | None:
    """Returns a value that changes when the file is written, replaced or given another mode, or None if it is gone."""
    try:
        file = os.stat(path)
    except OSError:
        return None
    return file.st_ino, file.st_ctime_ns


def text_of(path: str) -> str | None:
    return Path(path).read_text(errors="replace") if os.path.exists(path) else None
