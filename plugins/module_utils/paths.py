"""Everything that the collection puts on a Linux execute node."""

CONFIG_NAME = "zz-corepin.conf"  # in HTCondor's last config directory; sorts after the site's files
SUBMIT_CONFIG_NAME = "zz-corepin-submit.conf"  # beside it, where the node is an access point too
DEFRAG_CONFIG_NAME = "zz-corepin-defrag.conf"

COMMAND = "/usr/local/bin/corepin"
WRAPPER = "/usr/local/libexec/corepin-wrapper"
TRIAL_WRAPPER = f"{WRAPPER}.trial"
HELPERS = "/usr/local/libexec/corepin"  # which work without Python
SECOND_START = f"{HELPERS}/second-start"  # has a starter leave the wrapper out
SITE_WRAPPER_TEST = f"{HELPERS}/site-wrapper"
REQUEUE = f"{HELPERS}/requeue"
ATTRIBUTES_JOB = f"{HELPERS}/attributes"  # hands the service's slot attributes to the startd
DOCKER = f"{HELPERS}/docker"  # stands in for the site's
SWITCH = f"{HELPERS}/switch"  # writes and deletes SWITCHED_OFF
HELPER_FILES = (SECOND_START, SITE_WRAPPER_TEST, REQUEUE, ATTRIBUTES_JOB, DOCKER, SWITCH)
SETTINGS = "/etc/corepin"
POLICY = f"{SETTINGS}/policy.json"
METRICS_NAME = "corepin.prom"  # in execute_node_metrics_dir
SERVICE_UNIT = "/etc/systemd/system/corepin.service"
SOCKET_UNIT = "/etc/systemd/system/corepin.socket"

# Gone after a reboot, as are the jobs and the startd that these describe.
RUN = "/run/corepin"
SOCKET = f"{RUN}/socket"
CLAIMS = f"{RUN}/claims"
ATTRIBUTES = f"{RUN}/attributes"
READY = f"{RUN}/ready.conf"  # starters use the wrapper while this exists
SECOND_STARTS = f"{RUN}/second-starts"  # the jobs whose programs the wrapper could not run
HOLDOVER_CONFIG = f"{RUN}/holdover.conf"
HOLDOVER_POLICY = f"{RUN}/holdover.json"
FALLBACK = f"{RUN}/fallback.json"  # the files that the running startd is known to accept

LOCK = "/run/corepin.lock"  # exists while a run changes the node

# Of a restart that is under way. They lie beside RUN, which a removal deletes.
RESTARTER = "/run/corepin-restart"
RESTART_OUTCOME = "/run/corepin-restart.json"  # its state, and then its outcome
CALL_OFF = "/run/corepin-restart.call-off"
CLOSING = "/run/corepin-restart.conf"
RESTART_MARK = "/run/corepin-restart.place"  # what the master tells the pool of it
CLOSING_HOOK_NAME = "zz-corepin-restart.conf"

# Transient units.
RESTARTING = "/run/systemd/transient/corepin-restart.service"
RETIRING = "/run/systemd/transient/corepin-retire.service"  # removes the wrapper once no starter can need it

# While this file exists, no new job is pinned. It lies beside SETTINGS, which goes when the node's mode changes.
SWITCHED_OFF = "/etc/corepin-off.conf"
