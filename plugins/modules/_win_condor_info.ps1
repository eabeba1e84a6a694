#!powershell
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

#AnsibleRequires -CSharpUtil Ansible.Basic
#AnsibleRequires -PowerShell ..module_utils.Condor

$module = [Ansible.Basic.AnsibleModule]::Create($args, @{
        options = @{
            name = @{ type = 'str'; required = $true }
            trials = @{ type = 'list'; elements = 'str'; required = $true }
            expressions = @{ type = 'str'; required = $true }
            attributes = @{ type = 'list'; elements = 'str'; required = $true }
            timeout = @{ type = 'float'; default = 30 }
        }
        supports_check_mode = $true
    })
$name = $module.Params.name

# HTCondor splits LOCAL_CONFIG_DIR at spaces, which the temporary directory's path may have. So the path of the copied
# config directory is relative to the temporary directory.
$mirror = 'corepin-mirror'
$standIn = [IO.Path]::Combine($mirror, "$name-trial")

# Copies $Directory, and writes a root config file that reads the copy instead, with $standIn in place of our file.
function Initialize-Trial([string[]]$Directories, [string]$Directory) {
    $copy = [IO.Directory]::CreateDirectory([IO.Path]::Combine($module.Tmpdir, $mirror))
    if ([IO.Directory]::Exists($Directory)) {
        foreach ($file in [IO.Directory]::GetFiles($Directory)) {
            [IO.File]::WriteAllBytes([IO.Path]::Combine($copy.FullName, [IO.Path]::GetFileName($file)), [IO.File]::ReadAllBytes($file))
        }
    }
    $main = ((Invoke-CondorTool condor_config_val '-config').Trim() -split "`n")[0].Trim()
    $mirrored = $Directories | ForEach-Object { if ($_ -eq $Directory) { $mirror } else { $_ } }
    [IO.File]::WriteAllLines([IO.Path]::Combine($module.Tmpdir, 'root'), [string[]]@(
            "CONFIG_ROOT = $([IO.Path]::GetDirectoryName($main).TrimEnd('\'))"
            "include : $main"
            "LOCAL_CONFIG_DIR = $($mirrored -join ', ')"
            'LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = ^' + [regex]::Escape($name) + '\z|$(LOCAL_CONFIG_DIR_EXCLUDE_REGEXP:^\z)'
        ))
}

# Returns the dump of the configuration with $Text in our file, and the values of the knobs that need evaluating.
function Invoke-Trial([string]$Text) {
    [IO.File]::WriteAllText([IO.Path]::Combine($module.Tmpdir, $standIn), $Text)
    $where = '-subsystem', 'STARTD', '-root-config', 'root'
    $notScripts = '^(?!.*(TEMPLATE|TRANSFORM|ROUTE))'  # Templates, transforms and routes may fail to expand here.
    $dump = Invoke-CondorTool condor_config_val ($where + '-dump', '-verbose', '-expand', $notScripts) $module.Tmpdir
    $integers = @{}
    foreach ($match in [regex]::Matches($dump, $module.Params.expressions)) {
        $macro = '$INT(' + $match.Groups[1].Value.ToUpperInvariant() + ')'
        $integers[$macro] = Invoke-CondorTool condor_config_val ($where + '-macro', $macro) $module.Tmpdir
    }
    @{ text = $Text; dump = (ConvertTo-RealPath $dump); integers = $integers }
}

# Returns the text with the trial's temporary paths replaced by the real ones.
function ConvertTo-RealPath([string]$Text) {
    $Text.Replace($standIn, $path).Replace($mirror, $directory)
}

$path = $directory = ''
try {
    $named = Invoke-CondorTool condor_config_val '-subsystem', 'STARTD', '-macro', '$(LOCAL_CONFIG_DIR)'
    $directories = @($named -split '[\s,]+' -ne '')
    # Our file goes in the last directory that exists. If none does, it goes in the last that is named, since the
    # installer's configuration may name a directory that is yet to be made.
    $directory = [string]($directories + @($directories | Where-Object { [IO.Directory]::Exists($_) }) | Select-Object -Last 1)
    if (-not [IO.Path]::IsPathRooted($directory)) {
        throw 'LOCAL_CONFIG_DIR names no directory. Set it to a full path without spaces, such as C:\Condor\config.'
    }
    $path = [IO.Path]::Combine($directory, $name)
    Initialize-Trial $directories $directory

    $module.Result.path = $path
    $module.Result.text = if ([IO.File]::Exists($path)) { [IO.File]::ReadAllText($path) } else { $null }
    $module.Result.trials = @($module.Params.trials | ForEach-Object { Invoke-Trial $_ })
    $module.Result.startd = Get-CondorStartd $module.Params.attributes $module.Params.timeout
    $module.Result.jobs = @(Get-CondorProcessId starter).Count
}
catch {
    $module.FailJson((ConvertTo-RealPath $_), $_)
}
$module.ExitJson()
