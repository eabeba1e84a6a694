# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Filters with which the roles decide what to copy to a node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ..module_utils import paths
from ..module_utils.rollout.installation import fingerprint
from ..plugin_utils import programs


def node_program(service: Mapping[str, Any], name: str) -> str:
    python, site_wrapper = service["python"], service["site_wrapper"]
    if name == "command":
        return programs.command(python)
    variants = {
        "wrapper": (paths.SOCKET, site_wrapper, service["refuse"]),
        "trial": (paths.SOCKET, "", False),
        "retired": ("", site_wrapper, False),
    }
    return programs.wrapper(python, *variants[name])


def outdated_files(wanted: Iterable[Sequence[str]], installed: Mapping[str, str]) -> list[dict[str, str]]:
    files = [{"path": path, "text": text, "mode": "0755" if text.startswith("#!") else "0644"} for path, text in wanted]
    return [file for file in files if installed.get(file["path"]) != fingerprint(file["mode"], file["text"].encode())]


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"node_program": node_program, "outdated_files": outdated_files}
