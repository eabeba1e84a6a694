#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _restart_wave
short_description: "[INTERNAL] Pick the nodes whose turn it is to restart"
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Takes the emptiest of the nodes that are due, as far as C(execute_node_max_unavailable) allows.
options:
  hosts:
    description: The execute nodes of this run.
    type: list
    elements: str
    required: true
  fleet:
    description: All execute nodes, also those outside this run. Only their number is used.
    type: list
    elements: str
    required: true
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Pick the nodes
  corepin.htcondor._restart_wave:
    hosts: "{{ ansible_play_hosts_all }}"
    fleet: "{{ groups.htcondor_execute }}"
  run_once: true
  register: picked
"""
