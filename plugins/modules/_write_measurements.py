#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _write_measurements
short_description: "[INTERNAL] Print and write what was measured"
version_added: 0.4.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Writes the JSON in C(corepin_output_dir) on the controller, and fails the hosts that could not be measured.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Print and write what was measured
  corepin.htcondor._write_measurements:
"""
