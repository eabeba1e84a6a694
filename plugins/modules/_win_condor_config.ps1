#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell ..module_utils.Condor

$module = [Ansible.Basic.AnsibleModule]::Create($args, @{
        options = @{
            path = @{ type = 'str'; required = $true }
            text = @{ type = 'str'; required = $true }
            config_digest = @{ type = 'str'; required = $true }
            timeout = @{ type = 'float'; default = 60 }
        }
        supports_check_mode = $true
    })
$path, $text, $timeout = $module.Params.path, $module.Params.text, $module.Params.timeout

# Replaces our config file, or deletes it if $Content is empty. Each new job reads the file, so it is written under
# another name first. HTCondor skips names that end in a tilde.
function Write-Config([string]$Content) {
    if ($Content) {
        [void][IO.Directory]::CreateDirectory([IO.Path]::GetDirectoryName($path))
        [IO.File]::WriteAllText("$path~", $Content)
        Move-Item -LiteralPath "$path~" -Destination $path -Force
    }
    else {
        [IO.File]::Delete($path)
    }
}

function Get-Startd {
    Get-CondorStartd 'Name', 'CorepinConfig' $timeout
}

# Returns whether the startd advertises the digest of the planned configuration.
function Test-Current([hashtable]$Startd) {
    [regex]::Match($Startd.ads, '(?mi)^CorepinConfig = "(\w+)"').Groups[1].Value -eq $module.Params.config_digest
}

# Runs condor_reconfig, and waits until the startd advertises the new configuration. Throws if it stops or never does.
function Invoke-Reconfig([int]$ProcessId) {
    [void](Invoke-CondorTool condor_reconfig '-daemon', 'startd')
    $clock = [Diagnostics.Stopwatch]::StartNew()
    do {
        Start-Sleep -Milliseconds 200
        $now = Get-Startd
        if (-not $now -or $now.pid -ne $ProcessId) {
            throw 'The startd stopped on reading the new configuration. Its StartLog tells why.'
        }
        if (Test-Current $now) {
            return
        }
    } while ($clock.Elapsed.TotalSeconds -lt $timeout)
    throw "The startd does not advertise the new configuration after $timeout s. This account needs HTCondor's ADMINISTRATOR access."
}

try {
    $before = if ([IO.File]::Exists($path)) { [IO.File]::ReadAllText($path) } else { '' }
    $differs = -not $before.Equals($text)
    $startd = Get-Startd
    $module.Result.changed = $differs -or ($startd -and -not (Test-Current $startd))
    if ($differs) {
        $module.Diff.before, $module.Diff.after = $before, $text
        $module.Diff.before_header = $module.Diff.after_header = $path
    }
    if ($differs -and -not $module.CheckMode) {
        Write-Config $text
    }
}
catch {
    $module.FailJson("$_", $_)
}

if ($module.Result.changed -and $startd -and -not $module.CheckMode) {
    try {
        Invoke-Reconfig $startd.pid
    }
    catch {
        Write-Config $before
        $module.FailJson("$_ The node has its previous configuration back.", $_)
    }
}
$module.ExitJson()
