#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_output
short_description: Print and write what a playbook has found
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - Prints plain text for all hosts, and writes files in C(corepin_output_dir) on the controller.
  - It serves the collection's roles and playbooks, and may change between releases.
options:
  kind:
    description: The playbook, or V(summary) for the end of a run that changes nodes. V(stats) only sets
      C(corepin_summary), as M(ansible.builtin.set_stats) does.
    type: str
    choices: [plan, summary, stats, render, facts, report, measure]
    required: true
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Sum up
  corepin.htcondor.fleet_output:
    kind: summary
"""
