"""Writes docs/reference.md from the roles' argument specs."""

import re
from collections.abc import Iterator
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "reference.md"
ROLES = ("execute_node", "topology", "pinning_wrapper", "access_point", "defrag")


def markdown(description: str | list[str]) -> str:
    text = description if isinstance(description, str) else " ".join(description)
    return re.sub(r"\b[CMOPV]\(([^)]*)\)", r"`\1`", text)


def lines() -> Iterator[str]:
    yield "# Role reference\n\nGenerated from each role's `meta/argument_specs.yml` by `make docs`."
    for role in ROLES:
        spec = yaml.safe_load((ROOT / "roles" / role / "meta" / "argument_specs.yml").read_text())["argument_specs"]
        yield f"\n## {role}\n\n{spec['main']['short_description']}. {markdown(spec['main']['description'])}"
        if spec["main"]["options"]:
            yield "\n| Variable | Default | Meaning |\n|---|---|---|"
        for name, option in spec["main"]["options"].items():
            default = f"`{str(option['default']).lower()}`" if "default" in option else ""
            yield f"| `{name}` | {default} | {markdown(option['description'])} |"


def page() -> str:
    return "\n".join(lines()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
