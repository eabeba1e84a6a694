#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _show_plan
short_description: "[INTERNAL] Print what a run would do"
version_added: 0.4.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Prints one table for all hosts, and then fails those that are refused or unreachable.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Print what a run would do
  corepin.htcondor._show_plan:
"""
