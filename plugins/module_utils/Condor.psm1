# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# Runs HTCondor's tools and queries its startd, for the Windows modules.

#AnsibleRequires -PowerShell Ansible.ModuleUtils.ArgvParser

# Runs one of HTCondor's tools and returns its output. Throws if the tool is missing, fails or takes over 30 s.
function Invoke-CondorTool([string]$Tool, [string[]]$Arguments, [string]$Directory) {
    $program = Get-Command -Name $Tool -CommandType Application -ErrorAction Ignore | Select-Object -First 1
    if (-not $program) {
        throw "HTCondor is not installed: there is no $Tool on the PATH. Install HTCondor 23.0 or later first."
    }
    $start = New-Object -TypeName Diagnostics.ProcessStartInfo -Property @{
        FileName = $program.Path
        Arguments = [string](Argv-ToString -arguments $Arguments)
        WorkingDirectory = $Directory
        UseShellExecute = $false
        RedirectStandardOutput = $true
        RedirectStandardError = $true
    }
    $process = [Diagnostics.Process]::Start($start)
    $output = $process.StandardOutput.ReadToEndAsync()
    $errorOutput = $process.StandardError.ReadToEndAsync()
    if (-not $process.WaitForExit(30000)) {
        $process.Kill()
        throw "$Tool did not answer within 30 s"
    }
    if ($process.ExitCode) {
        throw "$Tool failed: $(($errorOutput.Result + $output.Result).Trim())"
    }
    $output.Result.Replace("`r`n", "`n")
}

# Returns the id of each running process of a daemon, such as 'startd' or 'starter'.
function Get-CondorProcessId([string]$Daemon) {
    Get-CimInstance -ClassName Win32_Process -Filter "Name = 'condor_$Daemon.exe'" | ForEach-Object { [int]$_.ProcessId }
}

# Returns the startd's pid and slot ads, or nothing if no startd runs. It asks the startd itself and not the collector,
# so that the answer is never stale.
function Get-CondorStartd([string[]]$Attributes, [double]$Timeout) {
    $clock = [Diagnostics.Stopwatch]::StartNew()
    while ($id = Get-CondorProcessId startd | Select-Object -First 1) {
        try {
            $file = (Invoke-CondorTool condor_config_val '-subsystem', 'STARTD', 'STARTD_ADDRESS_FILE').Trim()
            $address = Get-Content -LiteralPath $file -TotalCount 1 -ErrorAction Stop
            $ads = Invoke-CondorTool condor_status '-direct', $address, '-long', '-attributes', ($Attributes -join ',')
            if (-not $ads.Trim()) {
                throw 'it advertises none'
            }
            return @{ pid = $id; ads = $ads }
        }
        catch {
            # A startd that has just started does not answer at once.
            if ($clock.Elapsed.TotalSeconds -gt $Timeout) {
                throw "The startd runs, but its slots cannot be read: $_"
            }
            Start-Sleep -Milliseconds 500
        }
    }
}

Export-ModuleMember -Function Invoke-CondorTool, Get-CondorProcessId, Get-CondorStartd
