# Prints what Windows PowerShell 5.1 or its C# 5 compiler might not understand in the files that it is given.
using namespace System.Management.Automation.Language
using namespace Microsoft.CodeAnalysis.CSharp

$ErrorActionPreference = 'Stop'
$newerTokens = 'QuestionMark', 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket', 'AndAnd', 'OrOr', 'Clean'
# Add only what 5.1 has.
$known = @{
    'Add-CSharpType' = 'AnsibleModule', 'References'
    'Argv-ToString' = 'arguments'
    'Export-ModuleMember' = 'Function'
    'ForEach-Object' = @()
    'Get-CimInstance' = 'ClassName', 'Filter'
    'Get-Command' = 'Name', 'CommandType', 'ErrorAction'
    'Get-Content' = 'LiteralPath', 'TotalCount', 'ErrorAction'
    'Move-Item' = 'LiteralPath', 'Destination', 'Force'
    'New-Object' = 'TypeName', 'Property'
    'Select-Object' = 'First', 'Last'
    'Start-Sleep' = 'Milliseconds'
    'Where-Object' = @()
}

$nodes = foreach ($file in $args) {
    $tokens = $errors = $null
    [Parser]::ParseFile($file, [ref]$tokens, [ref]$errors).FindAll({ $true }, $true)
    $errors + ($tokens | Where-Object { "$($_.Kind)" -in $newerTokens }) | Where-Object { $_ } | ForEach-Object { [Console]::WriteLine("syntax $_") }
}
$nodes | Where-Object { $_ -is [FunctionDefinitionAst] } | ForEach-Object { $known[$_.Name] = @() }

foreach ($command in $nodes | Where-Object { $_ -is [CommandAst] }) {
    $name = $command.GetCommandName()
    if (-not $known.ContainsKey($name)) { "command $name" }
    $command.CommandElements | Where-Object { $_ -is [CommandParameterAst] -and $_.ParameterName -notin $known[$name] } | ForEach-Object { "parameter $_" }
}

# Roslyn reports a feature that is too new only once it compiles.
$libraries = Get-ChildItem "$PSHOME/ref/*.dll" | ForEach-Object { [Microsoft.CodeAnalysis.MetadataReference]::CreateFromFile($_.FullName) }
foreach ($source in $nodes | Where-Object { $_ -is [StringConstantExpressionAst] -and $_.Value.StartsWith('using System') }) {
    $tree = [CSharpSyntaxTree]::ParseText($source.Value, [CSharpParseOptions]::Default.WithLanguageVersion('CSharp5'))
    $options = [CSharpCompilationOptions]::new('DynamicallyLinkedLibrary')
    [CSharpCompilation]::Create('check', [Microsoft.CodeAnalysis.SyntaxTree[]]$tree, [Microsoft.CodeAnalysis.MetadataReference[]]$libraries, $options).GetDiagnostics() |
        Where-Object Severity -NE Hidden | ForEach-Object { "C# $($_.Id)" }
}
