"""What a node lacks, from its survey. The tasks copy just that, so a run that changes nothing makes no further call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..module_utils import paths
from ..module_utils.rollout.installation import fingerprint
from . import programs

FILES = Path(__file__).parents[2] / "roles" / "pinning_wrapper" / "files"


def content(file: Mapping[str, str]) -> bytes:
    """A file is either text, or the `corepin` command for some Python: a zip archive, which no variable can hold."""
    return file["text"].encode() if "text" in file else programs.command(file["python"])


def pending(node: Mapping[str, Any]) -> dict[str, Any]:
    def outdated(wanted: Iterable[Sequence[str]]) -> list[dict[str, str]]:
        files = ({"path": path, "text": text, "mode": "0755" if text[:2] == "#!" else "0644"} for path, text in wanted)
        return list(filter(differs, files))

    def outdated_command(path: str) -> list[dict[str, str]]:
        return list(filter(differs, [{"path": path, "python": python, "mode": "0755"}]))

    def differs(file: Mapping[str, str]) -> bool:
        return bool(installed.get(file["path"]) != fingerprint(file["mode"], content(file)))

    installed, service = node["installed"], node["service"]
    python = service["python"]
    units = [(path, (FILES / Path(path).name).read_text()) for path in (paths.SOCKET_UNIT, paths.SERVICE_UNIT)]
    helpers = paths.HELPERS if service.get("long_first_line") else None
    wrapper = programs.wrapper(
        python, paths.SOCKET * service["wanted"], service["site_wrapper"], service["refuse"], helpers
    )
    scripts = {
        paths.SELF_TEST: "self-test.sh",
        **{f"{paths.HELPERS}/{name}": "requeue.sh" for name in ("requeue", Path(python).name)},
    }
    beside_wrapper = [(path, (FILES / name).read_text()) for path, name in scripts.items() if service["wanted"]]
    changes: dict[str, Any] = {
        "configs": outdated(node["files"]["config"]),
        "policies": outdated(node["files"]["policy"]),
        "service": outdated_command(paths.COMMAND) + outdated(units),
        "wrapper": outdated([*beside_wrapper, (paths.WRAPPER, wrapper)]),
        # Without the site's wrapper, which must not run outside a job.
        "trial": outdated([(f"{paths.WRAPPER}.trial", programs.wrapper(python, paths.SOCKET, helpers=helpers))]),
        "restarter": outdated_command(paths.RESTARTER),
        "retire": not {paths.WRAPPER, paths.SELF_TEST}.isdisjoint(installed) and not service["retiring"],
    }
    if service["wanted"]:
        pinning = [changes["policies"], changes["service"], changes["wrapper"], not service["ready"]]
    else:
        pinning = [changes["retire"], service["leftovers"]]
    changes["any"] = any([changes["configs"], node["obsolete"], node["startd"]["reconfig_owed"], *pinning])
    return changes
