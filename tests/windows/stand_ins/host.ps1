# Runs one module for each line of JSON. Ansible starts a PowerShell for each, which takes seconds.
param([string]$Ansible, [string]$Plugins)

$ErrorActionPreference = 'Stop'
Import-Module -DisableNameChecking -Name @(
    "$Ansible/module_utils/powershell/Ansible.ModuleUtils.AddType.psm1"
    "$Ansible/module_utils/powershell/Ansible.ModuleUtils.ArgvParser.psm1"
    "$Plugins/module_utils/Condor.psm1"
)
Add-CSharpType -References (Get-Content -Raw "$Ansible/module_utils/csharp/Ansible.Basic.cs")
[Ansible.Basic.AnsibleModule]::Exit = { param([int]$Code) exit $Code }
[Ansible.Basic.AnsibleModule]::WriteLine = { param([string]$Line) [Console]::WriteLine($Line) }

while ($line = [Console]::ReadLine()) {
    $call = ConvertFrom-Json -AsHashtable $line
    # A type can be compiled only once.
    if ('Corepin.TopologyReader' -as [type]) {
        function Add-CSharpType {}
    }
    & "$Plugins/modules/$($call.module).ps1" $call.arguments
}
