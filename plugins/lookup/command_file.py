# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The `corepin` command as a file on the controller."""

from __future__ import annotations

import tempfile
from typing import Any

from ansible import constants
from ansible.plugins.lookup import LookupBase

from ..plugin_utils import programs

DOCUMENTATION = r"""
name: command_file
short_description: Assemble the corepin command on the controller
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - The file lasts until the run ends.
  - It serves the collection's roles, and may change between releases.
options:
  _terms:
    description: The path of the Python that is to run the command.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Install the command
  ansible.builtin.copy:
    src: "{{ lookup('corepin.htcondor.command_file', '/usr/bin/python3') }}"
    dest: /usr/local/bin/corepin
    mode: "0755"
"""

RETURN = r"""
_raw:
  description: The path of the file.
  type: list
  elements: path
"""


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **options: object) -> list[str]:
        return [_written(programs.command(str(python))) for python in terms]


def _written(content: bytes) -> str:
    with tempfile.NamedTemporaryFile(dir=constants.DEFAULT_LOCAL_TMP, delete=False) as file:
        file.write(content)
    return file.name
