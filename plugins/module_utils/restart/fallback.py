"""Keeps the files that the running startd is known to accept, and restores them if a new startd rejects ours."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from .. import files, paths

Texts = Mapping[str, "str | None"]  # This maps each path to the file's text, or to None if the file does not exist.


def text(earlier: str, texts: Texts, pid: int) -> str:
    """Returns the content of the fallback file, which stores `texts` for the startd with this pid.

    If the file's `earlier` content is for the same startd, that is returned instead, since it has the files that this
    startd began with.
    """
    try:
        is_current = json.loads(earlier)["startd_pid"] == pid
    except (ValueError, KeyError, TypeError):
        is_current = False
    return earlier if is_current else json.dumps({"format": 1, "startd_pid": pid, "files": texts}) + "\n"


def stored() -> Texts:
    """Returns the texts that the fallback file holds, by path."""
    return dict(json.loads(files.text_of(paths.FALLBACK) or "{}").get("files", {}))


def restore(texts: Texts) -> None:
    """Writes these earlier texts back, and removes the files that did not exist then.

    It also removes the holdover files, which rollout/holdover.py explains. The master keeps trying to start a startd,
    and succeeds once the files are back.
    """
    files.remove(paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY)  # They hold the rejected plan's values.
    for path, earlier in texts.items():
        if earlier is None:
            files.remove(path)
        elif os.path.isdir(os.path.dirname(path)):
            # If the wrapper has been removed meanwhile, a configuration that names it would let no job start.
            if not os.path.exists(paths.POLICY):
                earlier = earlier.replace(f"USER_JOB_WRAPPER = {paths.WRAPPER}\n", "")
            files.write(path, earlier.encode())
