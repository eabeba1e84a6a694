#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: write_measurements
short_description: Print and write what was measured
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - Writes the JSON in C(corepin_output_dir) on the controller, and fails the hosts that could not be measured.
  - It serves the collection's roles and playbooks, and may change between releases.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Print and write what was measured
  corepin.htcondor.write_measurements:
"""
