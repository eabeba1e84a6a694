"""Waits until a new lab can run jobs."""

from lab import wait
from lab.pool import Pool


def answers(host):
    return host.run("true", check=False).rc == 0


def main():
    pool = Pool()
    wait.until(lambda: all(map(answers, pool.hosts.values())), "ssh on every host", pool.patience)

    expected = {("Negotiator", pool.manager.name), ("Scheduler", pool.access_point.name)}
    expected |= {("Machine", node.name) for node in pool.nodes}

    def advertised():
        lines = pool.manager.run("condor_status -any -af MyType Machine", check=False).stdout.splitlines()
        return {tuple(line.split()) for line in lines}

    pool.wait(lambda: expected <= advertised(), "every daemon to reach the collector")


if __name__ == "__main__":
    main()
