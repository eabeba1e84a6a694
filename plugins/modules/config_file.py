#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: config_file
short_description: Install one file in HTCondor's config directory
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - C(condor_config_val) checks the text first.
  - It serves the collection's roles and playbooks, and may change between releases.
options:
  name:
    description: The file's name.
    type: str
    required: true
  text:
    description: What it holds.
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
extends_documentation_fragment: corepin.htcondor.attributes
attributes:
  diff_mode:
    support: full
"""

EXAMPLES = r"""
- name: Install the submit templates
  corepin.htcondor.config_file:
    name: zz-corepin-submit.conf
    text: "{{ lookup('ansible.builtin.file', 'submit.conf') }}"
  become: true
"""

import os
import tempfile

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import files, systemd
from ..module_utils.condor import environment, tools
from ..module_utils.condor.config import Config


def require_valid(text: str) -> None:
    with tempfile.NamedTemporaryFile("w") as draft:
        draft.write(text)
        draft.flush()
        tools.run("condor_config_val", "-root-config", draft.name, "NUM_CPUS")


def main() -> None:
    arguments = {
        **{name: {"type": "str", "required": True} for name in ("name", "text")},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        "reload": {"type": "bool", "default": False},
    }
    module = AnsibleModule(arguments, supports_check_mode=True)
    text = module.params["text"] if module.params["state"] == "present" else None
    if text is None and not tools.locate("condor_config_val"):
        module.exit_json(changed=False)
    os.umask(0o022)
    try:
        directory = os.path.dirname(Config(variables=environment.of_daemons()).own_file)
        path = os.path.join(directory, module.params["name"])
        before = files.text_of(path)
        if before != text and not module.check_mode:
            if text is None:
                files.remove(path)
            else:
                require_valid(text)
                files.write(path, text.encode())
            if module.params["reload"]:
                systemd.control("try-reload-or-restart", "condor.service")  # a stopped HTCondor stays stopped
    except (tools.CondorError, systemd.SystemdError) as error:
        module.fail_json(msg=str(error))
    diff = {"before_header": path, "before": before or "", "after_header": path, "after": text or ""}
    module.exit_json(changed=before != text, diff=diff)


if __name__ == "__main__":
    main()
