"""Writes each role's README, which Galaxy requires, from its argument spec."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

ROLES = Path(__file__).parent.parent / "roles"
COMMON = tuple(
    f"execute_node_{name}"
    for name in ("confine", "lend_cpus", "reserved_cores", "oversubscription", "restart", "metrics_dir")
)


def markdown(description: str | list[str], between: str = " ") -> str:
    text = description if isinstance(description, str) else between.join(description)
    return re.sub(r"\b[CMOPV]\(([^)]*)\)", r"`\1`", text)


def lines(role: Path) -> Iterator[str]:
    spec = yaml.safe_load((role / "meta" / "argument_specs.yml").read_text())["argument_specs"]["main"]
    yield "<!-- `make docs` writes this page from meta/argument_specs.yml. -->"
    yield f"# corepin.htcondor.{role.name}\n\n{spec['short_description']}.\n"
    options = spec["options"]
    common = {name: options[name] for name in COMMON if name in options}
    # Where there are common variables, they come before the description's last paragraph, which is about the result.
    yield markdown(spec["description"][:-1] if common else spec["description"], between="\n\n")
    if "examples" in spec:
        yield f"\n```yaml\n{spec['examples']}```"
    if common:
        yield "\n## What most sites need"
        yield from table(common)
        yield "\n## The other variables"
    yield from table({name: option for name, option in options.items() if name not in common})
    if common:
        yield f"\n## The result\n\n{markdown(spec['description'][-1])}"


def table(options: dict[str, dict]) -> Iterator[str]:
    if options:
        yield "\n| Variable | Default | Meaning |\n|---|---|---|"
    for name, option in options.items():
        default = f"`{str(option['default']).lower()}`" if "default" in option else ""
        yield f"| `{name}` | {default} | {markdown(option['description'])} |"


def pages() -> dict[Path, str]:
    return {role / "README.md": "\n".join(lines(role)) + "\n" for role in ROLES.iterdir()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
