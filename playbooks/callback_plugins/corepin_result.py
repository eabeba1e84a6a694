# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's recap has a line for each host, and buries a run's result. So this prints the result again after it.

Ansible loads this callback because it lies beside the playbooks. A run that does without it only lacks the repetition.
"""

from __future__ import annotations

from typing import Any

from ansible.plugins.callback import CallbackBase

HOSTS_THAT_FIT_A_SCREEN = 10


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "corepin_result"

    def v2_playbook_on_stats(self, stats: Any) -> None:
        text = stats.custom.get("_run", {}).get("corepin_text")
        if text and len(stats.processed) > HOSTS_THAT_FIT_A_SCREEN:
            self._display.banner("RESULT")
            self._display.display(text)
