#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _summary_stats
short_description: "[INTERNAL] Give the outcome of a run to AWX"
version_added: 0.4.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Sets C(corepin_summary) and C(corepin_text), as M(ansible.builtin.set_stats) does.
options:
  view:
    description: Whether C(corepin_text) is the summary of a run, or the table of a plan.
    type: str
    choices: [summary, plan]
    required: true
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Give the outcome of a run to AWX
  corepin.htcondor._summary_stats:
    view: summary
"""
