# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writes each node's planned files on the controller."""

from __future__ import annotations

from ..plugin_utils.output import render
from ..plugin_utils.steps.output import OutputStep


class ActionModule(OutputStep):
    def output(self) -> list[str]:
        nodes = self.progress_of(self.all_hosts)
        for host, node in nodes.items():
            if node.plan:
                self.write(render.files_of(host, node.plan), replacing=render.directory(host))
        return [*render.lines(nodes), self.written_line(f"{render.DIRECTORY}/")]
