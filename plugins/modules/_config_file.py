#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _config_file
short_description: "[INTERNAL] Install one file in HTCondor's config directory"
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - C(condor_config_val) checks the text first.
options:
  name:
    description: The file's name.
    type: str
    required: true
  text:
    description: The file's text.
    type: str
    required: true
  state:
    description: V(absent) removes the file.
    type: str
    choices: [present, absent]
    default: present
  reload:
    description: Whether running daemons must read it.
    type: bool
    default: false
  extend_again:
    description: Whether lines that add to a knob are read again after C(condor_config.local), which may replace it.
    type: bool
    default: false
extends_documentation_fragment: corepin.htcondor.attributes
attributes:
  diff_mode:
    support: full
"""

EXAMPLES = r"""
- name: Install the submit templates
  corepin.htcondor._config_file:
    name: zz-corepin-submit.conf
    text: "{{ lookup('ansible.builtin.file', 'submit.conf') }}"
  become: true
"""
