import json
import subprocess


def evaluate(tmp_path, expression):
    """Has Ansible write the value to a file, as JSON."""
    arguments = {"content": f"={{{{ ({expression}) | to_json }}}}", "dest": str(tmp_path / "value")}
    command = ["ansible", "localhost", "-m", "copy", "-a", json.dumps(arguments)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_values(tmp_path):
    cases = {
        "'8, 0-2' | corepin.htcondor.parse_cpulist": [0, 1, 2, 8],
        "[10, '2-3'] | corepin.htcondor.parse_cpulist": [2, 3, 10],
        "0 | corepin.htcondor.parse_cpulist": [0],
        "[8, 0, 1, 2] | corepin.htcondor.format_cpulist": "0-2,8",
        "range(6) | reject('eq', 3) | corepin.htcondor.format_cpulist": "0-2,4-5",
        "[[0, 1], []] | map('corepin.htcondor.format_cpulist') | list": ["0-1", ""],
    }
    done = evaluate(tmp_path, f"[{', '.join(cases)}]")
    assert done.returncode == 0, done.stdout
    assert json.loads((tmp_path / "value").read_text()[1:]) == list(cases.values())


def test_a_bad_list_is_refused(tmp_path):
    done = evaluate(tmp_path, "'3-1' | corepin.htcondor.format_cpulist")
    assert done.returncode != 0
    assert "runs backwards" in done.stdout + done.stderr


def test_documented():
    names = ["corepin.htcondor.parse_cpulist", "corepin.htcondor.format_cpulist"]
    command = ["ansible-doc", "--json", "-t", "filter", *names]
    docs = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
    for name in names:
        assert name in docs[name]["examples"]
