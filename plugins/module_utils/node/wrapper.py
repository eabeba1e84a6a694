"""USER_JOB_WRAPPER: asks the service for CPUs, then becomes the job.

Every job pays for this file's start-up, so it imports only what is built into the interpreter.
`programs.wrapper` adds the first line, which hides the loader's variables from Python, and the call to `main`.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

PATIENCE = 2.5


def main(service: str, site_wrapper: str, refuse: bool) -> None:
    environment = original_environment()
    command = sys.argv[1:]
    if not command:
        sys.exit("usage: corepin-wrapper PROGRAM [ARGUMENT...]")
    joining = command[0].endswith("/sshd")  # condor_ssh_to_job, beside a job that already runs
    try:
        if service:
            obey(ask(service, b"join" if joining else b"claim"), environment)
    except Exception as error:
        failed(str(error), environment, refuse and not joining)
    if site_wrapper:
        command.insert(0, site_wrapper)
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)  # Python ignores these two
    _signal.signal(_signal.SIGXFSZ, _signal.SIG_DFL)
    try:
        posix.execve(command[0], command, environment)
    except OSError as error:
        print(f"corepin-wrapper: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if error.errno == 2 else 126)


def original_environment() -> dict[bytes, bytes]:
    """The job's bytes, without what Python and the first line did to them."""
    with open("/proc/self/environ", "rb", 0) as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    found = {name: value for name, equals, value in entries if name and equals}
    # `env` changes a variable in its place and appends new ones, starting with _PIN_L.
    names = list(found)
    added = names[names.index(b"_PIN_L") :] if b"_PIN_L" in found else []
    for name, copy in (b"LD_LIBRARY_PATH", b"_PIN_L"), (b"LD_PRELOAD", b"_PIN_P"):
        if copy in found:
            found[name] = found.pop(copy)
            if name in added and not found[name]:
                del found[name]
    return found


def ask(service: str, request: bytes) -> list[bytes]:
    """The reply's lines. A service that dies in mid-claim is started again, and gives the same answer."""
    deadline = time.monotonic() + PATIENCE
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


def obey(reply: list[bytes], environment: dict[bytes, bytes]) -> None:
    history = []
    for line in reply:
        verb, _, rest = line.partition(b" ")
        name, _, value = rest.partition(b" ")
        if verb == b"fail":
            raise OSError(rest.decode())
        if verb == b"mask":
            posix.sched_setaffinity(0, map(int, rest.split()))
        elif verb == b"set":
            environment[name] = value
        elif verb == b"lower" and environment.get(name) == value.split()[0]:
            environment[name] = value.split()[1]
        elif verb == b"record":
            history.append(rest)
    record(history, environment)


def record(attributes: list[bytes], environment: dict[bytes, bytes]) -> None:
    """Hand `Name value` pairs to the starter for the job's history, without waiting for its answer."""
    try:
        with open(environment[b"_CONDOR_CHIRP_CONFIG"], "rb", 0) as file:
            host, port, cookie = file.read(999).split()
        starter = _socket.socket(_socket.AF_INET6 if b":" in host else _socket.AF_INET)
        starter.settimeout(0.05)
        starter.connect((host, int(port)))
        starter.sendall(b"\nset_job_attr_delayed ".join([b"cookie " + cookie, *attributes]) + b"\n")
        starter.close()
    except Exception:
        pass


def failed(reason: str, environment: dict[bytes, bytes], refuse: bool) -> None:
    slot = environment.get(b"_CONDOR_SLOT", b"").decode(errors="replace")
    report = environment.get(b"_CONDOR_WRAPPER_ERROR_FILE", b"") if refuse and slot else b""
    try:
        log = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM | _socket.SOCK_NONBLOCK)
        outcome = "is refused" if report else "runs unpinned"
        log.sendto(f"<28>corepin-wrapper[{posix.getpid()}]: the job in {slot} {outcome}: {reason}".encode(), "/dev/log")
    except OSError:
        pass
    try:
        if report:
            # This file sends the job back to the queue, but only if the starter, as condor, can see it.
            scratch = report.rpartition(b"/")[0]
            if posix.stat(scratch).st_uid == posix.getuid():
                posix.chmod(scratch, 0o711)
            with open(report, "w", encoding="utf-8") as file:
                file.write(f"corepin: {reason}\n")
            posix.chmod(report, 0o644)
            sys.exit(1)
    except OSError:
        pass  # a refusal that the starter cannot see would count as the job's own exit, so the job runs
    status = reason.replace("\\", "").replace('"', "").replace(" ", "\\ ")
    record([f'ChirpPinStatus "unpinned:\\ {status}"'.encode()], environment)
