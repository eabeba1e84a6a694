# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells Windows nodes from the others, and surveys them, since they have no Python to do it themselves."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils.windows.survey import survey


def is_windows(connection: str | None, shell_type: str | None = None) -> bool:
    transport, shell = (str(plugin).rpartition(".")[2] for plugin in (connection, shell_type))
    return transport in ("winrm", "psrp") or shell in ("powershell", "cmd")


def windows_survey(
    topology: Mapping[str, Any], options: Mapping[str, object], reply: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    outcome = survey(topology, options, reply)
    for note in outcome["node"]["notes"] if "node" in outcome else ():
        Display().warning(f"{outcome['node']['name']}: {note}")
    return outcome


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"is_windows": is_windows, "windows_survey": windows_survey}
