import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OTHER = pytest.mark.test_all("the parsers of HTCondor 23.0 and 25.7")


@pytest.fixture(scope="module", params=[pytest.param("23.0", marks=OTHER), "24.0", pytest.param("25.7", marks=OTHER)])
def programs(request):
    prefix = subprocess.check_output([ROOT / "lab/conda.sh", f"htcondor-utils={request.param}"], text=True)
    return f"{prefix.strip()}/bin"


@pytest.fixture
def directory(programs, tmp_path, monkeypatch):
    """The config directory of a site whose last file is condor_config.local."""
    (tmp_path / "config.d").mkdir()
    (tmp_path / "condor_config.local").touch()
    main = tmp_path / "condor_config"
    main.write_text(f"LOCAL_CONFIG_DIR = {tmp_path}/config.d\nLOCAL_CONFIG_FILE = {tmp_path}/condor_config.local\n")
    monkeypatch.setenv("CONDOR_CONFIG", str(main))
    monkeypatch.setenv("PATH", programs, prepend=os.pathsep)
    return tmp_path / "config.d"
