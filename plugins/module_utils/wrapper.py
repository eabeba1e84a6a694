"""USER_JOB_WRAPPER: asks the service for CPUs, then becomes the job.

HTCondor takes this program's exit status for the job's, so it never just exits. A job that it cannot start goes
back to the queue.

Every job pays for this file's start-up, so it imports only what is built into the interpreter.
`programs.wrapper` adds the first line, which hides the loader's variables from Python, and the call to `main`.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

# Seconds for which a job waits for the service, unless this file says otherwise.
PATIENCE = 2.5
POLICY = "/etc/corepin/policy.json"
SWITCHED_OFF = "/etc/corepin-off.conf"
# How long to wait for a slow starter to take the job's placement. It no longer does so once the job has ended.
HISTORY_SECONDS = 5
# Within this time, a node that refuses unpinned jobs has stopped taking jobs.
CLOSING_SECONDS = 15
# How often to tell a busy service that a job's program cannot be run, and how long to pause in between.
ATTEMPTS, PAUSE_SECONDS = 5, 3

Environment = dict[bytes, bytes]


def main(service: str, refuse: bool) -> None:
    command = sys.argv[1:]
    if command in ([], ["--self-test"]):
        print("works" if command else "usage: corepin-wrapper PROGRAM [ARGUMENT...]")
        sys.exit(not command)
    environment = original_environment()
    site_wrapper = take_site_wrapper(environment)
    report = environment.get(b"_CONDOR_WRAPPER_ERROR_FILE", b"")
    hide_our_settings(environment, site_wrapper)
    # condor_ssh_to_job, beside a job that already runs. Sending a login back to the queue would end that job.
    is_login = command[0].endswith("/sshd") and environment.get(b"_CONDOR_JOB_PIDS") != b""
    is_job = bool(report) and not is_login
    try:
        changes = obey(ask(service, b"join 1" if is_login else b"claim 1"), environment) if service else {}
        environment.update(changes)
        if is_login:
            tell_login(command, changes)
    except Exception as error:
        if refuse and is_job and not posix.access(SWITCHED_OFF, posix.F_OK):
            requeue(str(error), report, CLOSING_SECONDS)
        log(f"the job in {posix.environ.get(b'_CONDOR_SLOT', b'').decode(errors='replace')} runs unpinned: {error}")
    command = [site_wrapper, *command] if site_wrapper else command
    # Python ignores both signals. Every starter ignores the first, and hands that on to its job.
    _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN if report else _signal.SIG_DFL)
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    try:
        posix.execve(command[0], command, environment)
    except Exception as error:
        _signal.signal(_signal.SIGXFSZ, _signal.SIG_IGN)
        number = getattr(error, "errno", 22)
        reason = f"Failed to execute '{command[0][-300:]}': {posix.strerror(number)}"
        if is_job and site_wrapper and not posix.access(site_wrapper, posix.X_OK):
            requeue(reason, report, CLOSING_SECONDS)  # the node is at fault, and another may do better
        if is_job:
            ask_for_second_start(service)
            requeue(reason, report, 0)
        print(f"corepin-wrapper: {reason}", file=sys.stderr)
        sys.exit(127 if number == 2 else 126)


def original_environment() -> Environment:
    """The job's bytes, without what Python and the first line did to them."""
    try:
        entries = [entry.partition(b"=") for entry in read("/proc/self/environ").split(b"\0")]
        found = {name: value for name, equals, value in entries if name and equals}
    except OSError:
        found = dict(posix.environ)
    # `env` changes a variable in its place and appends new ones, starting with the first copy.
    names = list(found)
    added = names[names.index(b".L") :] if b".L" in found else []
    for name, copy in (b"LD_LIBRARY_PATH", b".L"), (b"LD_PRELOAD", b".P"), (b"PATH", b".S"):
        if copy in found:
            found[name] = found.pop(copy)
            if name in added:
                del found[name]
    return found


def take_site_wrapper(environment: Environment) -> str:
    """Returns the path of the site's own wrapper, which the starter has put in the environment, or ""."""
    named = environment.get(b"_CONDOR_AssignedMemory", b"").partition(b"corepin:")[2]
    wrapper = named.decode(sys.getfilesystemencoding(), "surrogateescape")
    return "" if wrapper == sys.argv[0] else wrapper


def hide_our_settings(environment: Environment, site_wrapper: str) -> None:
    """Takes back what the starter put in the environment only because of our configuration."""
    for prefix in prefixes(environment):
        environment.pop(prefix + b"_CONDOR_AssignedMemory", None)
        if not site_wrapper:
            environment.pop(prefix + b"_CONDOR_WRAPPER_ERROR_FILE", None)
        if (name := prefix + b"_CHIRP_DELAYED_UPDATE_PREFIX") in environment:
            environment[name] = environment[name].partition(b" ChirpPin*")[0]


def prefixes(environment: Environment) -> list[bytes]:
    """For a job in Apptainer, the starter has copied each variable under a prefix, and only the copies get in."""
    return [b"", *(each for each in (b"APPTAINERENV_", b"SINGULARITYENV_") if each + b"_CONDOR_SLOT" in environment)]


def ask(service: str, request: bytes, patience: float = 0) -> list[bytes]:
    """The reply's lines. A service that dies in mid-claim is started again, and gives the same answer."""
    deadline = time.monotonic() + (patience or policys_patience())
    while True:
        connection, reply = _socket.socket(_socket.AF_UNIX), b""
        try:
            # Wait in the socket's queue for a second at most. With settimeout, a full queue would fail at once.
            connection.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDTIMEO, (1).to_bytes(8, sys.byteorder) + bytes(8))
            connection.connect(service)
            connection.sendall(request + b"\n")
            while not reply.endswith(b"\n\n"):
                connection.settimeout(max(deadline - time.monotonic(), 0.01))
                part = connection.recv(65536)
                if not part:
                    raise OSError("connection closed")
                reply += part
            connection.settimeout(HISTORY_SECONDS)
            connection.recv(1)  # the service hangs up once the starter has the job's placement
        except OSError as error:
            if not reply.endswith(b"\n\n"):
                if time.monotonic() > deadline - 1:
                    raise OSError(f"the service does not answer: {error}") from None
                time.sleep(0.05)
                continue
        finally:
            connection.close()
        if reply.startswith(b"fail "):
            raise OSError(reply[5:].decode().strip())
        return reply.splitlines()


def policys_patience() -> float:
    """Returns the seconds to wait for the service. Importing `json` would cost every job several milliseconds."""
    try:
        return int(read(POLICY).partition(b'"wrapper_patience_ms":')[2].partition(b",")[0]) / 1000
    except (OSError, ValueError):
        return PATIENCE


def obey(reply: list[bytes], environment: Environment) -> Environment:
    """Returns the variables to change."""
    changes, each_prefix = {}, prefixes(environment)
    for line in reply:
        verb, _, rest = line.partition(b" ")
        name, _, value = rest.partition(b" ")
        if verb == b"mask":
            posix.sched_setaffinity(0, map(int, rest.split()))
        elif verb == b"set":
            changes.update({prefix + name: value for prefix in each_prefix})
        elif verb == b"lower":
            old, new = value.split()
            changes.update({prefix + name: new for prefix in each_prefix if environment.get(prefix + name) == old})
    return changes


def tell_login(sshd: list[str], changes: Environment) -> None:
    """sshd drops its environment. A login's shell reads the job's from a file that HTCondor keeps beside sshd's own."""
    for script in (word.removesuffix("sshd_config") + "env.sh" for word in sshd if word.endswith("/sshd_config")):
        with open(script, "ab") as file:
            file.writelines(b"export %s=%s\n" % change for change in changes.items())


def ask_for_second_start(service: str) -> None:
    """Has this job's next start on this node do without us. HTCondor then tries the program, and holds the job."""
    for _ in range(ATTEMPTS):
        if not posix.access(service, posix.F_OK):  # Starters then do without us anyway.
            return
        try:
            ask(service, b"unrunnable 1")
            return
        except OSError as error:
            log(f"the service has not noted a job whose program cannot be run: {error}")
        time.sleep(PAUSE_SECONDS)


def requeue(reason: str, report: bytes, after_seconds: float) -> None:
    """Never returns. The error file sends the job back to the queue, but only if the starter, as condor, can see it."""
    log(f"a job is refused: {reason}")
    scratch = report.rpartition(b"/")[0]
    while True:  # on a full disk, for as long as it takes
        time.sleep(after_seconds)
        after_seconds = CLOSING_SECONDS
        try:
            if posix.stat(scratch).st_uid == posix.getuid():
                posix.chmod(scratch, 0o711)
            with open(report, "w", encoding="utf-8", errors="replace") as file:
                posix.chmod(report, 0o644)
                file.write(f"corepin: {reason}\n")
        except OSError:
            pass
        if posix.access(report, posix.F_OK):
            sys.exit(1)


def log(message: str) -> None:
    try:
        line = f"<28>corepin-wrapper[{posix.getpid()}]: {message}".encode(errors="replace")
        _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM | _socket.SOCK_NONBLOCK).sendto(line, "/dev/log")
    except OSError:
        pass


def read(path: str, size: int = -1) -> bytes:
    with open(path, "rb", 0) as file:
        return file.read(size)
