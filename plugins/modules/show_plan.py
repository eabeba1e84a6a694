#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: show_plan
short_description: Print what a run would do
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - Prints one table for all hosts, and then fails those that are refused or unreachable.
  - It serves the collection's roles and playbooks, and may change between releases.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Print what a run would do
  corepin.htcondor.show_plan:
"""
