# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Hardware shapes, and what the playbooks `facts` and `report` write."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils import export
from ..plugin_utils.report import fleet, record


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "hardware_shape": export.shape,
            "facts_export": export.export,
            "node_record": record.record,
            "fleet_report": fleet.report,
        }
