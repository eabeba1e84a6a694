"""What tests of restarts look at."""

from plugins.module_utils import paths

ADDRESS = "$(head -n 1 /var/log/condor/.startd_address)"
DOUBLED = {"execute_node_oversubscription": 2, "execute_node_restart": "peaceful", "execute_node_restart_wait": 0}


def is_restarting(host):
    """Whether the node waits in line, or is further on with its restart."""
    return host.infra.file(paths.RESTARTING).exists


def restart_state(host):
    return host.run(f"cat {paths.RESTART_OUTCOME}").json()["outcome"]


def is_open(pool, host):
    return all(ad["Start"] is not False and not ad.get("Draining") for ad in pool.slots(host))


def live(host):
    """The startd's slot CPUs for each CPU, or None while it does not answer."""
    query = f"condor_status -direct {ADDRESS} -af 'int(TotalCpus / DetectedCpus)'"
    return next(map(int, host.run(query, check=False).stdout.split()), None)


def starts(host):
    return int(host.run("grep -c 'Started DaemonCore process.*condor_startd' /var/log/condor/MasterLog").stdout)
