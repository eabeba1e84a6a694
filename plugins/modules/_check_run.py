#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _check_run
short_description: "[INTERNAL] Check the variables of a run"
version_added: 0.4.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Checks C(corepin_batch), C(corepin_max_failures) and the numbers of the role C(defrag).
options:
  nodes:
    description: The execute nodes of the run. An empty list is refused.
    type: list
    elements: str
  defrag_hosts:
    description: The hosts whose own variables are checked too.
    type: list
    elements: str
    default: []
  nodes_only:
    description: Check no variable, since the playbook uses none of them and must not be held up.
    type: bool
    default: false
extends_documentation_fragment: corepin.htcondor.attributes.read_only
"""

EXAMPLES = r"""
- name: Check the variables
  corepin.htcondor._check_run:
"""
