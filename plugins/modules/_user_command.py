#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _user_command
short_description: "[INTERNAL] Install the corepin command on an access point"
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - It does nothing on a host that pins jobs, where the command is also the service.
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
  corepin.htcondor._user_command:
  become: true
"""
