"""USER_JOB_WRAPPER: asks the service for CPUs, then becomes the job.

HTCondor takes this program's exit status for the job's, so it never just exits. A job that it cannot start is held,
or goes back to the queue.

Every job pays for this file's start-up, so it imports only what is built into the interpreter.
`programs.wrapper` adds the first line, which hides the loader's variables from Python, and the call to `main`.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

PATIENCE = 2.5
CLOSING_SECONDS = 15  # by which the startd has run its self-test, and takes no more jobs
HOLD_SECONDS = 120  # the startd holds a job at its starter's next update, unless it never hears of it

Environment = dict[bytes, bytes]


def main(service: str, earlier_site_wrapper: str, refuse: bool) -> None:
    command = sys.argv[1:]
    if command in ([], ["--self-test"]):
        self_test(command)
    environment = original_environment()
    # A starter names the site's wrapper of this moment, unless it has read the configuration of an earlier release.
    _, is_named, named = environment.pop(b"_CONDOR_AssignedMemory", b"").partition(b"corepin:")
    for prefix in container_prefixes(environment):
        environment.pop(prefix + b"_CONDOR_AssignedMemory", None)
    site_wrapper = named.decode(sys.getfilesystemencoding(), "surrogateescape") if is_named else earlier_site_wrapper
    site_wrapper = "" if site_wrapper == sys.argv[0] else site_wrapper
    # condor_ssh_to_job, beside a job that already runs. Sending a login back to the queue would end that job.
    is_login = command[0].endswith("/sshd") and environment.get(b"_CONDOR_JOB_PIDS") != b""
    is_job = not is_login and b"_CONDOR_WRAPPER_ERROR_FILE" in environment
    try:
        changes = obey(ask(service, b"join" if is_login else b"claim"), environment) if service else {}
        environment.update(changes)
        if is_login:
            tell_login(command, changes)
    except Exception as error:
        if refuse and is_job:
            requeue(str(error), environment, CLOSING_SECONDS)
        log(f"runs unpinned: {error}", environment)
        record({} if is_login else {"ChirpPinStatus": f"unpinned: {error}"}, environment)
    command = [site_wrapper, *command] if site_wrapper else command
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)  # Python ignores these two
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    try:
        posix.execve(command[0], command, environment)
    except Exception as error:
        _signal.signal(_signal.SIGPIPE, _signal.SIG_IGN)
        _signal.signal(_signal.SIGXFSZ, _signal.SIG_IGN)
        number = getattr(error, "errno", 22)
        reason = f"Failed to execute '{command[0]}': {posix.strerror(number)}"
        if is_job and site_wrapper and closes_the_node(site_wrapper):
            requeue(reason, environment, CLOSING_SECONDS)  # the node is at fault, and another may do better
        if is_job:
            hold(reason, number, environment)
        print(f"corepin-wrapper: {reason}", file=sys.stderr)
        sys.exit(127 if number == 2 else 126)


def self_test(arguments: list[str]) -> None:
    if not arguments:
        sys.exit("usage: corepin-wrapper PROGRAM [ARGUMENT...]")
    if posix.getuid() == 0:
        posix.setgid(65534)
        posix.setuid(65534)
    closed = [path for path in (sys.argv[0], sys.executable) if not posix.access(path, posix.R_OK | posix.X_OK)]
    print(f"users may not run {closed[0]}" if closed else "works")
    sys.exit()


def original_environment() -> Environment:
    """The job's bytes, without what Python and the first line did to them."""
    try:
        entries = [entry.partition(b"=") for entry in read(b"/proc/self/environ").split(b"\0")]
        found = {name: value for name, equals, value in entries if name and equals}
    except OSError:
        found = dict(posix.environ)
    # `env` changes a variable in its place and appends new ones, starting with _PIN_L.
    names = list(found)
    added = names[names.index(b"_PIN_L") :] if b"_PIN_L" in found else []
    for name, copy in (b"LD_LIBRARY_PATH", b"_PIN_L"), (b"LD_PRELOAD", b"_PIN_P"), (b"PATH", b"_PIN_S"):
        if copy in found:
            found[name] = found.pop(copy)
            if name in added and not found[name]:
                del found[name]
    return found


def ask(service: str, request: bytes, patience: float = 0) -> list[bytes]:
    """The reply's lines. A service that dies in mid-claim is started again, and gives the same answer."""
    deadline = time.monotonic() + (patience or PATIENCE)
    while True:
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            # Wait in the socket's queue for a second at most. With settimeout, a full queue would fail at once.
            connection.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDTIMEO, (1).to_bytes(8, sys.byteorder) + bytes(8))
            connection.connect(service)
            connection.sendall(request + b" 1\n")
            reply = b""
            while not reply.endswith(b"\n\n"):
                connection.settimeout(max(deadline - time.monotonic(), 0.01))
                part = connection.recv(65536)
                if not part:
                    raise OSError("connection closed")
                reply += part
            return reply.splitlines()
        except OSError as error:
            if time.monotonic() > deadline - 1:
                raise OSError(f"the service does not answer: {error}") from None
            time.sleep(0.05)
        finally:
            connection.close()


def obey(reply: list[bytes], environment: Environment) -> Environment:
    """Returns the variables to change."""
    changes, history = {}, []
    prefixes = [b"", *container_prefixes(environment)]
    for line in reply:
        verb, _, rest = line.partition(b" ")
        name, _, value = rest.partition(b" ")
        if verb == b"fail":
            raise OSError(rest.decode())
        if verb == b"mask":
            posix.sched_setaffinity(0, map(int, rest.split()))
        elif verb == b"set":
            changes.update({prefix + name: value for prefix in prefixes})
        elif verb == b"lower":
            old, new = value.split()
            changes.update({prefix + name: new for prefix in prefixes if environment.get(prefix + name) == old})
        elif verb == b"record":
            history.append(rest)
    chirp(history, environment)
    return changes


def container_prefixes(environment: Environment) -> list[bytes]:
    """For a job in Apptainer, the starter has copied each variable under a prefix, and only the copies get in."""
    return [prefix for prefix in (b"APPTAINERENV_", b"SINGULARITYENV_") if prefix + b"_CONDOR_SLOT" in environment]


def tell_login(sshd: list[str], changes: Environment) -> None:
    """sshd drops its environment. A login's shell reads the job's from a file that HTCondor keeps beside sshd's own."""
    for script in (word.removesuffix("sshd_config") + "env.sh" for word in sshd if word.endswith("/sshd_config")):
        with open(script, "ab") as file:
            file.writelines(b"export %s=%s\n" % change for change in changes.items())


def closes_the_node(site_wrapper: str) -> bool:
    """As the startd's self-test judges it. A job that went back for another reason would return at once."""
    try:
        mode = posix.stat(site_wrapper).st_mode
    except OSError as error:
        return isinstance(error, (FileNotFoundError, NotADirectoryError))
    return not mode & 0o111 or bool(mode & 0o040000)


def hold(reason: str, error_number: int, environment: Environment) -> None:
    """The startd's policy holds a job that reports this, in this run and on this machine."""
    try:
        machine = (b"\n" + read(environment[b"_CONDOR_MACHINE_AD"])).split(b'\nMachine = "')[1].partition(b'"')[0]
        report: dict[str, str | int] = {
            "ChirpCannotRun": reason[-300:],
            "ChirpCannotRunErrno": error_number,
            "ChirpCannotRunOn": machine.decode(),
            "ChirpCannotRunAt": int(time.time()),
        }
        record(report, environment, patience=10)
    finally:
        requeue(reason, environment, HOLD_SECONDS)


def requeue(reason: str, environment: Environment, after_seconds: float) -> None:
    """Never returns. The error file sends the job back to the queue, but only if the starter, as condor, can see it."""
    log(f"is refused: {reason}", environment)
    report = environment[b"_CONDOR_WRAPPER_ERROR_FILE"]
    scratch = report.rpartition(b"/")[0]
    while True:  # on a full disk, for as long as it takes
        time.sleep(after_seconds)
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


def record(attributes: "dict[str, str | int]", environment: Environment, patience: float = 0.05) -> None:
    lines = []
    for name, value in attributes.items():
        text = "".join(char if char.isprintable() and char not in '"\\' else "?" for char in str(value))
        literal = '"' + text.replace(" ", "\\ ") + '"' if isinstance(value, str) else text
        lines.append(f"{name} {literal}".encode())
    chirp(lines, environment, patience)


def chirp(attributes: list[bytes], environment: Environment, patience: float = 0.05) -> None:
    try:
        tell_starter(read(environment[b"_CONDOR_CHIRP_CONFIG"]), attributes, patience)
    except Exception:
        return


def tell_starter(address: bytes, attributes: list[bytes], patience: float) -> None:
    """Hand `Name value` pairs to the starter for the job's ad, without waiting for its answer."""
    host, port, cookie = address.split()
    starter = _socket.socket(_socket.AF_INET6 if b":" in host else _socket.AF_INET)
    starter.settimeout(patience)
    starter.connect((host, int(port)))
    starter.sendall(b"\nset_job_attr_delayed ".join([b"cookie " + cookie, *attributes]) + b"\n")
    starter.close()


def log(outcome: str, environment: Environment) -> None:
    slot = environment.get(b"_CONDOR_SLOT", b"").decode(errors="replace")
    try:
        line = f"<28>corepin-wrapper[{posix.getpid()}]: the job in {slot} {outcome}".encode(errors="replace")
        _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM | _socket.SOCK_NONBLOCK).sendto(line, "/dev/log")
    except OSError:
        pass


def read(path: bytes) -> bytes:
    with open(path, "rb", 0) as file:
        return file.read()
