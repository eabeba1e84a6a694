#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_file
short_description: Put one of the collection's files on an execute node
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - Assembles the file on the controller, and copies it as M(ansible.builtin.copy) does. Root owns it.
  - This action serves the collection's roles, and may change between releases.
options:
  file:
    description: One of the files that the filter P(corepin.htcondor.pending_changes#filter) lists.
    type: dict
    required: true
extends_documentation_fragment: corepin.htcondor.attributes
attributes:
  diff_mode:
    support: full
"""

EXAMPLES = r"""
- name: Write the configuration
  corepin.htcondor.node_file:
    file: "{{ item }}"
  loop: "{{ (planned.node | corepin.htcondor.pending_changes).configs }}"
  become: true
"""
