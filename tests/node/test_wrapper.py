"""The wrapper is invisible: a job gets what it would have had without it."""

import os
import subprocess
import sys

import pytest

from lab.mock_node import install
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs

# Python's own start-up is what these tests are about, so they try the system's and that of the tests.
FIRST_LINES = {
    "system": (system_python(), True),
    "tests": (os.path.realpath(sys.executable), True),
    "old kernel": (system_python(), False),
}
OWN_ENVIRONMENT = ["/bin/cat", "/proc/self/environ"]


@pytest.fixture(params=FIRST_LINES.values(), ids=FIRST_LINES)
def make_wrapper(request, public_dir):
    python, has_stand_in = request.param
    stand_in = str(public_dir / os.path.basename(python))
    text = programs.wrapper(python, "", stand_in=stand_in * has_stand_in)
    return lambda: install(public_dir / "job-wrapper", text)


@pytest.fixture
def same(make_wrapper):
    """Runs a command with and without the wrapper, compares all that shows, and returns the output."""

    def run(command, **options):
        bare, wrapped = (
            subprocess.run([*prefix, *command], capture_output=True, **options) for prefix in ([], [make_wrapper()])
        )
        assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (bare.returncode, bare.stdout, bare.stderr)
        return wrapped.stdout

    return run


@pytest.mark.parametrize(
    "environment",
    [
        {},
        {b"LANG": b"C"},
        {b"A-B": b"1", b"RAW": b"\xff\xfe", b"LINES": b"a\nb=c", b"EMPTY": b""},
        {b"LC_CTYPE": b"C", b"LC_ALL": b"xx_XX.nonsense"},
        {b"BASH_ENV": b"/bin/false", b"ENV": b"/bin/false", b"PATH": b""},
        {b"PYTHONHOME": b"/nowhere", b"PYTHONPATH": b"/etc", b"PYTHONINSPECT": b"1", b"PYTHONIOENCODING": b"x"},
        {b"PYTHONMALLOC": b"nonsense", b"PYTHONEXECUTABLE": b"/nowhere/python", b"PYTHONPLATLIBDIR": b"x"},
        {b"A": b"1", b"LD_LIBRARY_PATH": b"", b"LD_PRELOAD": b"", b"Z": b"2"},
        {b"LD_LIBRARY_PATH": b"/a b:$ORIGIN/'x'\\n${HOME}", b"Z": b"2"},
        {b"PATH": b"/a b:${HOME}", b"A": b"1"},
        {b"OMP_NUM_THREADS": b"1", b"LARGE": b"x" * 100_000},
    ],
)
def test_the_environment_arrives_byte_for_byte(same, environment):
    assert same(OWN_ENVIRONMENT, env=environment) == b"".join(b"%s=%s\0" % pair for pair in environment.items())


def test_the_jobs_own_libraries_do_not_reach_python(same, tmp_path):
    for name in ("libexpat.so.1", "libz.so.1", "libm.so.6"):
        (tmp_path / name).write_text("not a library")
    environment = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert subprocess.run([system_python(), "-IS", "-c", ""], env=environment, capture_output=True).returncode

    assert same(OWN_ENVIRONMENT, env=environment) == f"LD_LIBRARY_PATH={tmp_path}\0".encode()


def test_where_the_collection_is_not_installed_the_job_is_passed_on(public_dir):
    wrapper = install(public_dir / "wrapper", programs.wrapper(system_python(), "/no/socket"))

    assert subprocess.check_output([wrapper, "/bin/echo", "ran"]) == b"ran\n"


@pytest.mark.parametrize("arguments", [[b"a b", b"", b"--help"], [b"\xff\xc3(", "é".encode(), b"-S", b"A=1", b"--"]])
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_arguments_are_unchanged(same, arguments, locale):
    output = same([b"/usr/bin/printf", b"[%s]", *arguments], env={"LC_ALL": locale})

    assert output == b"".join(b"[%s]" % argument for argument in arguments)


def test_signals_have_their_default_dispositions(same):
    assert same(["/bin/sh", "-c", "yes | head -n 1"]) == b"y\n"
    same(["/bin/grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"])


def test_descriptors_input_and_exit_status_are_the_jobs(same):
    with open(os.devnull) as extra:
        assert str(extra.fileno()).encode() in same(["/bin/ls", "/proc/self/fd"], pass_fds=[extra.fileno()]).split()
    assert same(["/bin/sh", "-c", "cat; exit 42"], input=b"all of it") == b"all of it"
    same(["/bin/sh", "-c", "kill -TERM $$"])


def test_a_pinned_job_gains_three_variables_and_no_descriptor_or_child(node):
    job = "echo $(cut -z -d = -f 1 /proc/$$/environ | tr '\\0' ' ') $(ls /proc/$$/fd)"
    starter = node.starter()
    assert starter.launch("/bin/sh", "-c", job, A="1").startswith("A COREPIN_CPUS COREPIN_NUMA_NODES COREPIN_THREADS 0")
    assert starter.launch("/bin/ls", "-m", "/proc/self/fd") == "0, 1, 2, 3"
    assert starter.launch("/bin/cat", "/proc/thread-self/children") == ""


def test_the_sites_wrapper_runs_after_ours(make_wrapper, public_dir):
    theirs = install(public_dir / 'site\'s "wrapper"', '#!/bin/sh\necho site; exec "$@"\n')
    environment = {"_CONDOR_AssignedMemory": f"corepin:{theirs}"}

    assert subprocess.check_output([make_wrapper(), "/bin/echo", "job"], env=environment) == b"site\njob\n"


@pytest.mark.parametrize(("named", "output"), [("now", b"now\n"), ("", b""), ("job-wrapper", b"")])
def test_the_wrapper_that_the_starter_names_runs_unless_it_is_ours(make_wrapper, public_dir, named, output):
    install(public_dir / "now", '#!/bin/sh\necho now; exec "$@"\n')
    environment = {"_CONDOR_AssignedMemory": f"corepin:{named and public_dir / named}"}
    command = [make_wrapper(), "/usr/bin/printenv", "_CONDOR_AssignedMemory"]

    assert subprocess.run(command, env=environment, capture_output=True, timeout=60).stdout == output


def test_without_python_a_call_that_is_no_starters_says_so_at_once(public_dir):
    stand_in = install(public_dir / "python3", (programs.FILES / "requeue.sh").read_text())
    text = programs.wrapper("/no/python3", "", stand_in=stand_in)
    result = subprocess.run([install(public_dir / "wrapper", text), "--self-test"], capture_output=True, timeout=10)

    assert (result.returncode, result.stderr) == (127, b"python3 is missing\n")


def test_without_a_stand_in_the_first_line_fits_old_kernels():
    assert len(programs.wrapper("/usr/bin/python3.12", "").partition("\n")[0]) <= 127


def test_a_job_in_apptainer_is_told_under_the_prefix_that_gets_in(make_node):
    node = make_node(oversubscription=2, thread_variables=["OMP_NUM_THREADS"])
    copies = {"APPTAINERENV__CONDOR_SLOT": "slot1_1", "APPTAINERENV_OMP_NUM_THREADS": "4"}
    script = "echo $APPTAINERENV_COREPIN_CPUS $APPTAINERENV_OMP_NUM_THREADS ${SINGULARITYENV_COREPIN_CPUS-unset}"

    assert node.starter(4).launch("/bin/sh", "-c", script, **copies) == "0-1 2 unset"
