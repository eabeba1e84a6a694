#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _write_report
short_description: "[INTERNAL] Write the report on the fleet"
version_added: 0.4.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Prints the findings, and writes the page and the JSON in C(corepin_output_dir) on the controller.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Write the report on the fleet
  corepin.htcondor._write_report:
"""
