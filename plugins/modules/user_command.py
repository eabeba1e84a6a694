#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: user_command
short_description: Install the corepin command on an access point
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - It does nothing on a host that pins jobs, where the command is also the service.
  - It serves the collection's roles and playbooks, and may change between releases.
options:
  state:
    description: V(absent) removes the command.
    type: str
    choices: [present, absent]
    default: present
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Install the corepin command
  corepin.htcondor.user_command:
  become: true
"""
