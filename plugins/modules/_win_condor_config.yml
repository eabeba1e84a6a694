---
DOCUMENTATION:
  module: _win_condor_config
  short_description: "[INTERNAL] Install a config file on a Windows node, and have the startd read it"
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
    - Writes or removes the file, runs C(condor_reconfig), and waits until the startd's ad shows the new configuration.
      If it does not, the previous file is put back.
    - A stopped startd is left stopped.
  options:
    path:
      description: The file. A missing directory is made.
      type: str
      required: true
    text:
      description: The file's text, as checked by M(corepin.htcondor._win_condor_info). Empty removes the file.
      type: str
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
  attributes:
    diff_mode:
      support: full

EXAMPLES: |
  - name: Take our file back
    corepin.htcondor._win_condor_config:
      path: C:\Condor\config\zz-corepin.conf
      text: ""
      config_digest: ""
