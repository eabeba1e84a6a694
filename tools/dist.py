"""Writes the node's programs to dist/, runnable on this machine."""

from pathlib import Path

from plugins.module_utils import paths
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs


def main() -> None:
    python = system_python()
    dist = Path("dist")
    dist.mkdir(exist_ok=True)
    for name, content in {
        "corepin": programs.command(python),
        "corepin-wrapper": programs.wrapper(python, paths.SOCKET).encode(),
    }.items():
        (dist / name).write_bytes(content)
        (dist / name).chmod(0o755)


if __name__ == "__main__":
    main()
