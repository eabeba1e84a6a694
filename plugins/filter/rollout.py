# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The decisions that the roles and playbooks carry out."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils import changes, preview, turns


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"pending_changes": changes.pending, "next_restarts": turns.next_turns, "plan_table": preview.table}
