"""A search for a class's name must find one class, and a plugin's name must tell whether users may call it."""

import re
from collections import defaultdict
from pathlib import Path

PLUGINS = Path(__file__).parents[2] / "plugins"
PRESCRIBED_BY_ANSIBLE = {"ActionModule", "FilterModule"}
# This also finds the C# classes in the Windows modules.
CLASS = re.compile(r"^ *(?:public |static )*class (\w+)(?:[(:]|$)", re.MULTILINE)


def test_no_class_name_means_two_things():
    places = defaultdict(list)
    for path in (*PLUGINS.rglob("*.py"), *PLUGINS.rglob("*.ps*1")):
        for name in CLASS.findall(path.read_text()):
            places[name].append(str(path.relative_to(PLUGINS)))
    repeated = {name: paths for name, paths in places.items() if len(paths) > 1}

    assert repeated.keys() == PRESCRIBED_BY_ANSIBLE, {
        name: repeated[name] for name in repeated.keys() - PRESCRIBED_BY_ANSIBLE
    }


def test_only_the_modules_that_the_manual_names_are_public():
    plugins = (path for kind in ("action", "lookup", "modules") for path in (PLUGINS / kind).glob("*.*"))

    assert {path.stem for path in plugins if not path.name.startswith("_")} == {
        "cpu_topology_facts",
        "win_cpu_topology_facts",
    }
