#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: startd_reconfig
short_description: Have the startd read its configuration again
version_added: 0.1.0
author: The corepin contributors (!UNKNOWN)
description:
  - Signals the startd, and waits until its ad shows the new configuration. No job is disturbed.
  - A stopped startd is left stopped.
  - This module serves the collection's roles, and may change between releases.
options:
  address_file:
    description: HTCondor's C(STARTD_ADDRESS_FILE).
    type: path
    required: true
  config_digest:
    description: The C(CorepinConfig) attribute to wait for. Empty waits until there is none.
    type: str
    required: true
  timeout:
    description: Seconds to wait.
    type: float
    default: 60
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Reconfigure the startd
  corepin.htcondor.startd_reconfig:
    address_file: /var/log/condor/.startd_address
    config_digest: 0123456789ab
  become: true
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.condor.tools import CondorError
from ..module_utils.rollout.reconfig import reconfigure


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "address_file": {"type": "path", "required": True},
            "config_digest": {"type": "str", "required": True},
            "timeout": {"type": "float", "default": 60},
        },
        supports_check_mode=True,
    )
    given = module.params
    try:
        changed = module.check_mode or reconfigure(given["address_file"], given["config_digest"], given["timeout"])
    except CondorError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=changed)


if __name__ == "__main__":
    main()
