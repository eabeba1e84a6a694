import pytest

from plugins.module_utils import cpulist


@pytest.mark.parametrize(
    ("value", "cpus"),
    [
        ("", []),
        ([], []),
        (0, [0]),
        ("4", [4]),
        ("0-3,8\n", [0, 1, 2, 3, 8]),
        ("0 - 2, 8 9", [0, 1, 2, 8, 9]),
        ("2-3,1-2,3", [1, 2, 3]),
        ([0, "2-3", [5]], [0, 2, 3, 5]),
        (range(2), [0, 1]),
        ("65535", [65535]),
    ],
)
def test_parse(value, cpus):
    assert sorted(cpulist.parse(value)) == cpus


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "None is not a CPU list"),
        (True, "True is not a CPU list"),
        (1.5, "1.5 is not a CPU list"),
        ({"0": 1}, "is not a CPU list"),
        (-1, "'-1' is not a CPU number"),
        ("0,all", "'all' is not a CPU number"),
        ("1-", "'1-' is not a CPU number"),
        ("1-2-3", "'1-2-3' is not a CPU number"),
        ("\N{ARABIC-INDIC DIGIT THREE}", "is not a CPU number"),
        ("3-1", "runs backwards; write '1-3'"),
        ("0-999999999", "past the highest CPU number"),
    ],
)
def test_parse_refuses(value, message):
    with pytest.raises(ValueError, match=message):
        cpulist.parse(value)


@pytest.mark.parametrize(("cpus", "text"), [([], ""), ([5], "5"), ([1, 0], "0-1"), ([8, 2, 0, 1, 2, 10], "0-2,8,10")])
def test_render(cpus, text):
    assert cpulist.render(cpus) == text


def test_every_small_set_survives_a_round_trip():
    for bits in range(256):
        cpus = {cpu for cpu in range(8) if bits >> cpu & 1}
        assert cpulist.parse(cpulist.render(cpus)) == cpus


def test_each_cpu_is_added_once_however_many_ranges_name_it(monkeypatch):
    added = []

    class Counting(set):
        def update(self, cpus):
            added.append(len(cpus))
            super().update(cpus)

    monkeypatch.setattr(cpulist, "set", Counting, raising=False)

    assert len(cpulist.parse([f"{first}-9999" for first in range(300)])) == sum(added) == 10000
