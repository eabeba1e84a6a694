---
DOCUMENTATION:
  name: is_windows
  short_description: Tell a Windows host from its connection, without facts
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - A host is taken for Windows if its connection is V(winrm) or V(psrp), or its shell V(powershell) or V(cmd).
  positional: shell_type
  options:
    _input:
      description: The host's C(ansible_connection).
      type: str
      required: true
    shell_type:
      description: The host's C(ansible_shell_type).
      type: str

EXAMPLES: |
  - name: Gather the CPU topology of the Windows hosts
    corepin.htcondor.win_cpu_topology_facts:
    when: ansible_connection | corepin.htcondor.is_windows(ansible_shell_type | default(none))

RETURN:
  _value:
    description: Whether the host runs Windows.
    type: bool
