"""Windows PowerShell 5.1 cannot run here, so PowerShell 7's parser and compiler look for what is newer."""

import subprocess
from pathlib import Path

import pytest

from tests.windows.node import CHECKOUT

pytestmark = pytest.mark.test_all("Windows")

TOO_NEW = """
$a = $b ?? 1
Get-Error
1 | ForEach-Object -Parallel { }
'using System; class A { public int B => Math.Abs(1); }'
"""


def test_only_a_file_written_for_powershell_7_has_findings(node):
    sources = sorted(CHECKOUT.glob("plugins/module*/*.ps*1"))
    assert len(sources) > 3
    assert all(source.read_bytes().isascii() for source in sources)  # 5.1 reads files in the ANSI code page
    node.write("new.ps1", TOO_NEW)
    check = [node.pwsh, "-NoProfile", "-File", Path(__file__).with_name("compatibility.ps1")]
    findings = subprocess.check_output([*check, *sources, node.root / "new.ps1"], env=node.environment, text=True)
    assert findings.splitlines() == ["syntax ??", "command Get-Error", "parameter -Parallel", "C# CS8026"]
