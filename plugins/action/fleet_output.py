# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prints what a playbook has found or done, writes its files on the controller, and fails the hosts that it should."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ..module_utils import files
from ..plugin_utils.output import export, measurements, preview, render, summary
from ..plugin_utils.progress import VARIABLE, NodeVerdict
from ..plugin_utils.report import fleet
from ..plugin_utils.steps.base import Failure, Step

FAILURES = {
    NodeVerdict.REFUSED: "Its plan is refused.",
    NodeVerdict.REJECTED: "Its startd has rejected these settings.",
    NodeVerdict.FAILED: "Its change has failed.",
    NodeVerdict.UNREACHABLE: "It could not be reached.",
}


class ActionModule(Step):
    ARGUMENTS = {
        "kind": {"choices": ["plan", "summary", "stats", "render", "facts", "report", "measure"], "required": True}
    }

    def act(self) -> dict[str, Any]:
        """The last host prints for all, so that the text stands at the end."""
        if self.arguments["kind"] == "stats":
            data = {
                "corepin_summary": summary.hosts_by_outcome(self.progress_of(self.variables["ansible_play_hosts_all"]))
            }
            return {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
        if self.host == self.variables["ansible_play_batch"][-1] and (lines := self._lines()):
            # A node's own words must not steer the terminal.
            Display().display("\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines))
        if self.arguments["kind"] == "measure":
            self._fail_if_unmeasured()
        progress = self.progress
        if self.arguments["kind"] != "report" and progress and progress.verdict in FAILURES:
            raise Failure(FAILURES[progress.verdict], {"unreachable": progress.verdict is NodeVerdict.UNREACHABLE})
        return {}

    def _lines(self) -> list[str]:
        kind, hosts = self.arguments["kind"], self.variables["ansible_play_hosts_all"]
        if kind == "plan":
            return preview.table(self.progress_of(hosts))
        if kind == "summary":
            return list(summary.lines(self.progress_of(hosts), self.is_check))
        if kind == "render":
            nodes = self.progress_of(hosts)
            for host, node in nodes.items():
                if node.plan:
                    self._write(render.files_of(host, node.plan), instead_of=render.directory(host))
            return [*render.lines(nodes), self._wrote(f"{render.DIRECTORY}/")]
        results, now = self.results_of(hosts), time.strftime("%FT%TZ", time.gmtime())
        if kind == "measure":
            found = {host: measurements.Node.read(result) for host, result in results.items()}
            self._write({measurements.FILE: measurements.as_json(found, now)})
            return [*measurements.lines(found), self._wrote(measurements.FILE)]
        if kind == "facts":
            output = export.export(results, now)
        else:
            output = fleet.report({host: result["record"] for host, result in results.items()}, now)
        self._write({name: text.encode() for name, text in output["files"].items()})
        return [*output["lines"], self._wrote(" and ".join(output["files"]))]

    def _fail_if_unmeasured(self) -> None:
        """A busy node is no failure, unless all are."""
        if measurements.Node.read(self.variables[VARIABLE]).error:
            raise Failure("It could not be measured.")
        if self.host == self.variables["ansible_play_batch"][-1] and not self.is_check:
            found = map(measurements.Node.read, self.results_of(self.variables["ansible_play_hosts_all"]).values())
            if not any(node.measured or node.error for node in found):
                raise Failure("No node could be measured.")

    @property
    def _directory(self) -> Path:
        return Path(str(self.variable("corepin_output_dir") or ".")).expanduser().resolve()

    def _write(self, contents: dict[str, bytes], instead_of: str | None = None) -> None:
        if self.is_check:
            return
        try:
            files.remove(*([self._directory / instead_of] if instead_of else []))
            for name, content in contents.items():
                files.write(self._directory / name, content)
        except OSError as error:
            raise Failure(f"Nothing can be written in {self._directory}: {error}") from None

    def _wrote(self, what: str) -> str:
        return f"{'Would write' if self.is_check else 'Wrote'} {what} in {self._directory}"
