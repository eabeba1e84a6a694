"""This program is the USER_JOB_WRAPPER: it asks the service for CPUs, and then becomes the job.

HTCondor takes this program's exit status for the job's, so it never just exits. A job that it cannot start goes
back to the queue.

Every job pays for this file's start-up, so it imports only what is built into the interpreter.
plugin_utils/programs.py adds the first line, which hides the loader's variables from Python, and the call to `main`.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

# A job waits this many seconds for the service, unless the policy file says otherwise.
TIMEOUT_SECONDS = 2.5
POLICY = "/etc/corepin/policy.json"
SWITCHED_OFF = "/etc/corepin-off.conf"
# A job waits this long for a slow starter to record its placement, which a starter no longer does once the job ends.
HISTORY_SECONDS = 5
# Within this time, a node that refuses unpinned jobs has stopped taking jobs.
CLOSING_SECONDS = 15
# A busy service is told this many times, with these pauses, that a job's program cannot be run.
ATTEMPTS, PAUSE_SECONDS = 5, 3

Environment = dict[bytes, bytes]


def main(service: str, refuse: bool) -> None:
    """Pins this process through the socket `service`, and executes the job.

    If pinning fails, the job runs unpinned, or with `refuse` goes back to the queue.
    """
    command = sys.argv[1:]
    if command in ([], ["--self-test"]):
        print("works" if command else "usage: corepin-wrapper PROGRAM [ARGUMENT...]")
        sys.exit(not command)
    environment = original_environment()
    site_wrapper = site_wrapper_in(environment)
    report = environment.get(b"_CONDOR_WRAPPER_ERROR_FILE", b"")
    hide_our_settings(environment, site_wrapper)
    # A login is condor_ssh_to_job's sshd, beside a running job. Sending it back to the queue would end that job.
    is_login = command[0].endswith("/sshd") and environment.get(b"_CONDOR_JOB_PIDS") != b""
    is_job = bool(report) and not is_login
    try:
        changes = apply_reply(ask(service, b"join 1" if is_login else b"claim 1"), environment) if service else {}
        environment.update(changes)
        if is_login:
            export_to_login(command, changes)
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
            requeue(reason, report, CLOSING_SECONDS)  # The node is at fault, and another may do better.
        if is_job:
            ask_for_second_start(service)
            requeue(reason, report, 0)
        print(f"corepin-wrapper: {reason}", file=sys.stderr)
        sys.exit(127 if number == 2 else 126)


def original_environment() -> Environment:
    """Returns the job's environment as the starter made it, without the changes by Python and the first line."""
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


def site_wrapper_in(environment: Environment) -> str:
    """Returns the path of the site's own wrapper, which the starter has put in the environment, or "" if none."""
    named = environment.get(b"_CONDOR_AssignedMemory", b"").partition(b"corepin:")[2]
    wrapper = named.decode(sys.getfilesystemencoding(), "surrogateescape")
    return "" if wrapper == sys.argv[0] else wrapper


def hide_our_settings(environment: Environment, site_wrapper: str) -> None:
    """Removes from the environment what the starter put there only because of our configuration."""
    for prefix in prefixes(environment):
        environment.pop(prefix + b"_CONDOR_AssignedMemory", None)
        if not site_wrapper:
            environment.pop(prefix + b"_CONDOR_WRAPPER_ERROR_FILE", None)
        if (name := prefix + b"_CHIRP_DELAYED_UPDATE_PREFIX") in environment:
            environment[name] = environment[name].partition(b" ChirpPin*")[0]


def prefixes(environment: Environment) -> list[bytes]:
    """Returns each prefix under which a variable must be set, starting with the empty one.

    For a job in Apptainer, the starter has copied each variable under a prefix, and only the copies get in.
    """
    return [b"", *(each for each in (b"APPTAINERENV_", b"SINGULARITYENV_") if each + b"_CONDOR_SLOT" in environment)]


def ask(service: str, request: bytes, timeout: float = 0) -> list[bytes]:
    """Sends the request to the service, and returns the reply's lines. Raises an OSError if that fails.

    It keeps trying for `timeout` seconds, or for as long as the policy file says. A service that dies meanwhile is
    restarted, and gives the same answer.
    """
    deadline = time.monotonic() + (timeout or configured_timeout())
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
            connection.recv(1)  # The service hangs up once the starter has the job's placement.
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


def configured_timeout() -> float:
    """Returns the seconds to wait for the service, from the policy file.

    It searches the file's text, since importing `json` would cost every job several milliseconds.
    """
    try:
        return int(read(POLICY).partition(b'"wrapper_patience_ms":')[2].partition(b",")[0]) / 1000
    except (OSError, ValueError):
        return TIMEOUT_SECONDS


def apply_reply(reply: list[bytes], environment: Environment) -> Environment:
    """Sets the affinity mask that the reply names, and returns the environment variables that it changes."""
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


def export_to_login(sshd: list[str], changes: Environment) -> None:
    """Appends the changed variables to the file from which a login's shell reads the job's environment.

    sshd drops its own environment. HTCondor keeps that file beside sshd's configuration.
    """
    for script in (word.removesuffix("sshd_config") + "env.sh" for word in sshd if word.endswith("/sshd_config")):
        with open(script, "ab") as file:
            file.writelines(b"export %s=%s\n" % change for change in changes.items())


def ask_for_second_start(service: str) -> None:
    """Asks that the job's next start here leave the wrapper out, so that HTCondor itself fails and holds the job."""
    for _ in range(ATTEMPTS):
        if not posix.access(service, posix.F_OK):  # Without the service, starters leave the wrapper out anyway.
            return
        try:
            ask(service, b"unrunnable 1")
            return
        except OSError as error:
            log(f"the service has not noted a job whose program cannot be run: {error}")
        time.sleep(PAUSE_SECONDS)


def requeue(reason: str, report: bytes, after_seconds: float) -> None:
    """Sends the job back to the queue after a pause, by writing the error file `report`. Never returns.

    That works only if the starter, as condor, can see the file.
    """
    log(f"a job is refused: {reason}")
    scratch = report.rpartition(b"/")[0]
    while True:  # On a full disk, this is tried for as long as it takes.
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
    """Sends a warning to syslog, if that can be done without waiting."""
    try:
        line = f"<28>corepin-wrapper[{posix.getpid()}]: {message}".encode(errors="replace")
        _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM | _socket.SOCK_NONBLOCK).sendto(line, "/dev/log")
    except OSError:
        pass


def read(path: str, size: int = -1) -> bytes:
    with open(path, "rb", 0) as file:
        return file.read(size)
