"""Assembles the node's programs, each a single file, from the sources in module_utils."""

from __future__ import annotations

import io
import re
import shlex
import zipapp
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ..module_utils import paths
from ..module_utils.rollout.node_plan import Service

SOURCES = Path(__file__).parent.parent / "module_utils"
FILES = Path(__file__).with_name("node_files")
NODE_SOURCES = (
    "plan/config_file.py",
    "restart/*.py",
    "history/*.py",
    "*.py",
    "condor/*.py",
    "node/**/*.py",
    "placement/**/*.py",
    "replay/*.py",
    "topology/*.py",
)

_NOTICE = "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
_MAIN = "import sys\n\nfrom corepin.node.commands.cli import main\n\nsys.exit(main())\n"


def installed(service: Service) -> dict[str, bytes]:
    """The programs and units that stay on a node that pins, by path."""
    if not service.wanted:
        return {}
    shipped = {
        paths.SOCKET_UNIT: "corepin.socket",
        paths.COUNTS_JOB: "counts.sh",
        paths.SELF_TEST: "self-test.sh",
        **{f"{paths.HELPERS}/{name}": "requeue.sh" for name in ("requeue", Path(service.python).name)},
    }
    return {
        paths.COMMAND: command(service.python),
        **{path: (FILES / name).read_bytes() for path, name in shipped.items()},
        paths.SERVICE_UNIT: service_unit(service.metrics_dir).encode(),
        paths.DOCKER: docker(service.docker, service.condor_bin).encode(),
        paths.WRAPPER: _wrapper_for(service, paths.SOCKET, service.site_wrapper, service.refuse),
    }


def passing(service: Service) -> dict[str, bytes]:
    """Those that a change may need for a while."""
    retired = {paths.WRAPPER: _wrapper_for(service, "", service.site_wrapper)} if service.must_retire else {}
    # The trial goes without the site's wrapper, which must not run outside a job.
    return {
        paths.RESTARTER: command(service.python),
        paths.TRIAL_WRAPPER: _wrapper_for(service, paths.SOCKET),
        **retired,
    }


def service_unit(metrics_dir: str = "") -> str:
    writable = f"ReadWritePaths={paths.RUN}"
    return (FILES / "corepin.service").read_text().replace(writable, writable + (metrics_dir and f' "-{metrics_dir}"'))


def docker(site_docker: str, condor_bin: str, corepin: str = paths.COMMAND) -> str:
    values = {"DOCKER": site_docker, "CONFIG_VAL": f"{condor_bin}/condor_config_val", "COREPIN": corepin}
    return re.sub(r"@([A-Z_]+)@", lambda name: shlex.quote(values[name[1]]), (FILES / "docker.sh").read_text())


def _wrapper_for(service: Service, socket: str, site_wrapper: str = "", refuse: bool = False) -> bytes:
    helpers = paths.HELPERS if service.long_first_line else None
    return wrapper(service.python, socket, site_wrapper, refuse, helpers).encode()


@cache
def command(python: str) -> bytes:
    """The `corepin` command."""
    return as_zipapp(command_sources(), python)


def command_sources() -> dict[str, str]:
    files = {
        Path("corepin", file.relative_to(SOURCES)): file.read_text(encoding="utf-8")
        for pattern in NODE_SOURCES
        for file in SOURCES.glob(pattern)
    }
    packages = {file.with_name("__init__.py"): "" for file in files}
    return {"__main__.py": _NOTICE + _MAIN, **{str(path): text for path, text in {**packages, **files}.items()}}


def as_zipapp(sources: Mapping[str, str], python: str) -> bytes:
    """The files carry no date, so every controller makes the same bytes, and a run can tell that a node has them."""
    archive, program = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name in sorted(sources):
            files.writestr(zipfile.ZipInfo(name), sources[name])
    archive.seek(0)
    zipapp.create_archive(archive, program, interpreter=f"{python} -IS")
    return program.getvalue()


def wrapper(python: str, socket: str, site_wrapper: str = "", refuse: bool = False, helpers: str | None = None) -> str:
    """Without a socket, the wrapper only passes the job on.

    Should its Python go, it runs the script of that name in `helpers`. That takes a first line of over 127 bytes.
    """
    # A job's own libraries would kill Python before its first line, so `env` sets them aside.
    start = "_PIN_L=${LD_LIBRARY_PATH} _PIN_P=${LD_PRELOAD} LD_LIBRARY_PATH= LD_PRELOAD="
    start += f" _PIN_S=${{PATH}} PATH={Path(python).parent}:{helpers} {Path(python).name}" if helpers else f" {python}"
    source = (SOURCES / "node" / "wrapper.py").read_text(encoding="utf-8")
    call = f"main({str(socket)!a}, {str(site_wrapper)!a}, {bool(refuse)})"
    return f"#!/usr/bin/env -S {start} -IS\n{_NOTICE}{source}\n\n{call}\n"
