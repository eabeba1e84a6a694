#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: write_rendered
short_description: Write each node's planned files on the controller
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - Writes them in C(corepin_output_dir), and then fails the hosts that are refused or unreachable.
  - It serves the collection's roles and playbooks, and may change between releases.
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Write each node's planned files on the controller
  corepin.htcondor.write_rendered:
"""
