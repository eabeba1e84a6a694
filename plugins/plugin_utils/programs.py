"""Assembles the node's programs, each a single file, from the sources in module_utils."""

from __future__ import annotations

import io
import os
import re
import shlex
import zipapp
import zipfile
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from ..module_utils import paths
from ..module_utils.condor.site_wrapper import PINS_BY_ITSELF
from ..module_utils.rollout.node_plan import ServicePlan

SOURCES = Path(__file__).parent.parent / "module_utils"
FILES = Path(__file__).with_name("node_files")
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

_NOTICE = "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
_FOR_METRICS = """
# The service writes the metrics file, which must not go on saying that the service is up once it has stopped.
ReadWritePaths="-{directory}"
ExecStopPost=-/bin/sed -i -e "s/^corepin_up .*/corepin_up 0/" -e "s/^corepin_health .*/corepin_health 2/" \\
    "{directory}/{name}"
"""
_MAIN = "import sys\n\nfrom corepin.cli.main import main\n\nsys.exit(main())\n"


def installed(service: ServicePlan) -> dict[str, bytes]:
    """Returns the content of each program and systemd unit that stays on a node that pins jobs, by path.

    The result is empty if the node needs no service.
    """
    if not service.wanted:
        return {}
    shipped = {
        paths.SOCKET_UNIT: "corepin.socket",
        paths.ATTRIBUTES_JOB: "attributes.sh",
        paths.SWITCH: "switch.sh",
        **{path: "requeue.sh" for path in (paths.REQUEUE, service.stand_in) if path},
    }
    return {
        paths.COMMAND: command(service.python),
        **{path: (FILES / name).read_bytes() for path, name in shipped.items()},
        paths.SERVICE_UNIT: service_unit(service.metrics_dir).encode(),
        paths.DOCKER: docker(service.docker, service.condor_bin).encode(),
        paths.SECOND_START: second_start().encode(),
        paths.SITE_WRAPPER_TEST: site_wrapper_test().encode(),
        paths.WRAPPER: wrapper(service.python, paths.SOCKET, service.refuse, service.stand_in).encode(),
    }


def temporary(service: ServicePlan) -> dict[str, bytes]:
    """Returns the programs that stay on a node only while a change is under way, by path.

    They are the restart's own copy of `corepin`, and a trial wrapper that only starts the job. If the service is being
    removed, such a wrapper also replaces the real one.
    """
    pass_through = wrapper(service.python, "", stand_in=service.stand_in).encode()
    return {
        paths.RESTARTER: command(service.python),
        paths.TRIAL_WRAPPER: pass_through,
        **({paths.WRAPPER: pass_through} if service.must_retire else {}),
    }


def service_unit(metrics_dir: str = "") -> str:
    """Returns the text of corepin.service, which lets the service write in `metrics_dir` if that is given."""
    text = (FILES / "corepin.service").read_text()
    for_metrics = _FOR_METRICS.format(directory=metrics_dir, name=paths.METRICS_NAME) if metrics_dir else ""
    return text.replace("\n[Install]", f"{for_metrics}\n[Install]")


def docker(site_docker: str, condor_bin: str, corepin: str = paths.COMMAND) -> str:
    """Returns the script that starters run in place of the site's DOCKER."""
    return _script("docker.sh", DOCKER=site_docker, CONFIG_VAL=f"{condor_bin}/condor_config_val", COREPIN=corepin)


def second_start(directory: str = paths.SECOND_STARTS) -> str:
    """Returns the script that lets a job start again without the wrapper, if the wrapper could not run it."""
    return _script("second-start.sh", DIRECTORY=directory)


def site_wrapper_test() -> str:
    """Returns the script that tells a starter whether our wrapper may run before the site's USER_JOB_WRAPPER."""
    return (FILES / "site-wrapper.sh").read_text().replace("@PINS_BY_ITSELF@", PINS_BY_ITSELF)


def _script(name: str, **values: str) -> str:
    """Returns a script of node_files/, with each @NAME@ in it replaced by its value, quoted for the shell."""
    return re.sub(r"@([A-Z_]+)@", lambda mark: shlex.quote(values[mark[1]]), (FILES / name).read_text())


@cache
def command(python: str) -> bytes:
    """Returns the `corepin` command as an executable zip archive that runs under the interpreter `python`."""
    return as_zipapp(command_sources(), python)


def command_sources() -> dict[str, str]:
    """Returns the source of the subcommands and of all that they import, by path in the archive.

    A run calls this for each node, so for speed it avoids parsing the sources and making many `Path` objects.
    """
    texts: dict[str, str] = {}
    waiting = [f"cli/{file.name}" for file in SOURCES.glob("cli/*.py")]
    for name in waiting:  # The list grows during the loop.
        if name not in texts:
            texts[name] = (SOURCES / name).read_text(encoding="utf-8")
            waiting += _imports(name, texts[name])
    # Every directory of the archive needs an __init__.py, which module_utils does without.
    folders = {name[: slash.end()] for name in texts for slash in re.finditer("^|/", name)}
    texts |= {f"{folder}__init__.py": "" for folder in folders}
    return {"__main__.py": _NOTICE + _MAIN, **{f"corepin/{name}": text for name, text in texts.items()}}


def _imports(name: str, text: str) -> Iterator[str]:
    """Yields the files that the source file `name` imports relatively, as paths under module_utils."""
    for dots, module, names in _IMPORT.findall(text):
        source = os.path.normpath("/".join([name, *[".."] * len(dots), *module.split(".")]))
        if os.path.isdir(f"{SOURCES}/{source}"):
            yield from (os.path.normpath(f"{source}/{each}.py") for each in re.findall(r"(\w+)(?: as \w+)?", names))
        else:
            yield f"{source}.py"


def as_zipapp(sources: Mapping[str, str], python: str) -> bytes:
    """Returns the sources as an executable zip archive.

    The files carry no date, so every controller makes the same bytes, and a run can tell that a node has them.
    """
    archive, program = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name in sorted(sources):
            files.writestr(zipfile.ZipInfo(name), sources[name])
    archive.seek(0)
    zipapp.create_archive(archive, program, interpreter=f"{python} -IS")
    return program.getvalue()


def wrapper(python: str, socket: str, refuse: bool = False, stand_in: str = "") -> str:
    """Returns the text of the job wrapper, which is module_utils/wrapper.py with a first line and a call of main.

    With an empty `socket`, the wrapper only starts the job. With `refuse`, it runs no job that cannot be pinned.
    `stand_in` is the path of a script with Python's name, which runs if Python has gone, and sends the job back to the
    queue. Without `stand_in`, the #! line is short enough for any kernel.
    """
    if stand_in:
        # `env` looks for Python in a PATH that ends with the stand-in's directory, and saves the job's PATH as .S.
        # Otherwise `env` would end the job with status 127 if Python were removed after the starter read ready.conf.
        python = f".S=${{PATH}} PATH={Path(python).parent}:{Path(stand_in).parent} {Path(stand_in).name}"
    # A job's own libraries would kill Python before its first line, so `env` sets them aside.
    start = f"/usr/bin/env -S .L=${{LD_LIBRARY_PATH}} .P=${{LD_PRELOAD}} LD_LIBRARY_PATH= LD_PRELOAD= {python} -IS"
    source = (SOURCES / "wrapper.py").read_text(encoding="utf-8")
    call = f"main({str(socket)!a}, {bool(refuse)})"
    return f"#!{start}\n{_NOTICE}{source}\n\n{call}\n"
