# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""These filters sort the hosts of a fleet by their hardware and their operating system."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils.output.export import shape
from ..plugin_utils.windows.options import is_windows


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"hardware_shape": shape, "is_windows": is_windows}
