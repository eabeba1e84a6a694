"""The files that the running startd is known to accept, and giving them back."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from .. import files, paths

Texts = Mapping[str, "str | None"]  # by path; None for a file that does not exist


def text(earlier: str, texts: Texts, pid: int) -> str:
    """Returns the content of the fallback file, given its `earlier` content.

    If `earlier` is for the startd with this pid, it is kept, since it has the files that this startd began with.
    """
    try:
        is_current = json.loads(earlier)["startd_pid"] == pid
    except (ValueError, KeyError, TypeError):
        is_current = False
    return earlier if is_current else json.dumps({"format": 1, "startd_pid": pid, "files": texts}) + "\n"


def stored() -> Texts:
    return dict(json.loads(files.text_of(paths.FALLBACK) or "{}").get("files", {}))


def restore(texts: Texts) -> None:
    """The master keeps trying to start a startd, and succeeds once these are back."""
    files.remove(paths.HOLDOVER_CONFIG, paths.HOLDOVER_POLICY)  # they have the rejected plan's values
    for path, earlier in texts.items():
        if earlier is None:
            files.remove(path)
        elif os.path.isdir(os.path.dirname(path)):
            if not os.path.exists(paths.POLICY):  # the wrapper has gone since, and without it no job would start
                earlier = earlier.replace(f"USER_JOB_WRAPPER = {paths.WRAPPER}\n", "")
            files.write(path, earlier.encode())
