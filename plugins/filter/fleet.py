# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Hardware shapes, and what the playbooks `facts` and `report` write."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils import export
from ..plugin_utils.report import fleet, record


def verbatim(host: str, hostvars: Any, name: str) -> object:
    """Before 2.19, ansible-core takes the error of an unreachable host for a template, the host's own words too."""
    return hostvars.raw_get(host).get(name, {})


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "hardware_shape": export.shape,
            "facts_export": export.export,
            "node_record": record.record,
            "fleet_report": fleet.report,
            "verbatim": verbatim,
        }
