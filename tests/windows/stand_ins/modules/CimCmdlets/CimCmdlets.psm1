# The node's processes are the lines "NAME PID" in $NODE/processes.
function Get-CimInstance([ValidateSet('Win32_Process')][string]$ClassName, [string]$Filter) {
    Import-Csv -LiteralPath "$env:NODE/processes" -Delimiter ' ' -Header Name, ProcessId |
        Where-Object { $Filter -eq "Name = '$($_.Name)'" }
}
