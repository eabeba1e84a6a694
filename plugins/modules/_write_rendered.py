#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _write_rendered
short_description: "[INTERNAL] Write each node's planned files on the controller"
version_added: 0.4.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Writes the files in C(corepin_output_dir), and then fails the hosts that are refused or unreachable.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Write each node's planned files on the controller
  corepin.htcondor._write_rendered:
"""
