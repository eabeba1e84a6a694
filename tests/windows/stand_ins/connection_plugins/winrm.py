"""Takes the place of WinRM, and runs modules on this machine."""

from ansible.plugins.connection import local

DOCUMENTATION = local.DOCUMENTATION.replace("name: local", "name: winrm")


class Connection(local.Connection):
    module_implementation_preferences = (".ps1", ".exe", "")
