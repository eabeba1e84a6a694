#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _node_topology
short_description: "[INTERNAL] Read the topology of a Linux or Windows node"
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Runs the facts module that fits the node, with the C(topology_*) variables.
options:
  hwloc:
    description: V(look_for) tells in C(should_install_hwloc) whether an install is called for, and V(install) makes it.
    type: str
    choices: [ignore, look_for, install]
    default: ignore
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Read the CPU topology
  corepin.htcondor._node_topology:
"""
