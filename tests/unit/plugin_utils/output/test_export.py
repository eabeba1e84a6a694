"""The JSON and the CSV of the `facts` playbook."""

import csv
import io
import json

import pytest

from plugins.plugin_utils.output import export
from tests.machines import BUILT


def read(name):
    return {"topology": json.dumps({**BUILT[name].topology.to_facts(), "source": "sysfs"})}


def exported(results):
    output = export.export(results, "2026-03-02T08:15:00Z")
    rows = csv.DictReader(io.StringIO(output["files"]["corepin-facts.csv"], newline=""))
    return json.loads(output["files"]["corepin-facts.json"]), list(rows), output["lines"]


def test_the_formats():
    data, (row,), _ = exported({"a": read("two-socket")})

    node = {
        "status": "ok",
        "error": None,
        "shape": "2s_2n_16c_32t",
        "cpu_topology": json.loads(read("two-socket")["topology"]),
    }
    assert data == {"format": 1, "generated": "2026-03-02T08:15:00Z", "nodes": {"a": node}}
    assert ",".join(row) == (
        "format,node,status,shape,sockets,numa_nodes,physical_cores,logical_cpus,threads_per_core,"
        "l3_caches,allowed_cpus,isolated_cpus,memory_mb,gpus,source,error"
    )
    assert ",".join(row.values()) == "1,a,ok,2s_2n_16c_32t,2,2,16,32,2,2,32,0,32768,2,sysfs,"


def test_nodes_that_gave_no_facts_are_listed():
    failures = {"down": {"unreachable": True, "msg": "no\r\nroute"}, "odd": {"failed": True, "msg": "hwloc hangs"}}
    data, rows, lines = exported({"b": read("desktop"), "a": read("desktop"), **failures})

    assert [(row["node"], row["status"], row["sockets"]) for row in rows] == [
        *[("a", "ok", "1"), ("b", "ok", "1")],
        *[("down", "unreachable", ""), ("odd", "failed", "")],
    ]
    assert data["nodes"]["down"] == {"status": "unreachable", "error": "no route", "shape": None, "cpu_topology": None}
    assert lines == ["cpu_1s_1n_4c_8t: 2", "down (unreachable): no route", "odd (failed): hwloc hangs"]


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", '=A1",="b'])
def test_a_formula_stays_text(formula):
    data, (row,), _ = exported({formula: {"failed": True, "msg": formula}})

    assert (row["node"], row["error"]) == (f"'{formula}", f"'{formula.strip()}")
    assert list(data["nodes"]) == [formula]
