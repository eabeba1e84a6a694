"""Names every file that the collection puts on a Linux execute node."""

# These files lie in HTCondor's last config directory, and their names sort after the site's files.
CONFIG_NAME = "zz-corepin.conf"
SUBMIT_CONFIG_NAME = "zz-corepin-submit.conf"  # Only an access point has this file.
DEFRAG_CONFIG_NAME = "zz-corepin-defrag.conf"

COMMAND = "/usr/local/bin/corepin"
WRAPPER = "/usr/local/libexec/corepin-wrapper"
TRIAL_WRAPPER = f"{WRAPPER}.trial"
# The helpers are shell scripts, so they work without Python. Their sources are in plugin_utils/node_files/.
HELPERS = "/usr/local/libexec/corepin"
SECOND_START = f"{HELPERS}/second-start"  # It makes a starter leave the wrapper out.
SITE_WRAPPER_TEST = f"{HELPERS}/site-wrapper"
REQUEUE = f"{HELPERS}/requeue"
ATTRIBUTES_JOB = f"{HELPERS}/attributes"  # It hands the service's slot attributes to the startd.
DOCKER = f"{HELPERS}/docker"  # Starters run it in place of the site's DOCKER.
SWITCH = f"{HELPERS}/switch"  # It writes and deletes SWITCHED_OFF.
HELPER_FILES = (SECOND_START, SITE_WRAPPER_TEST, REQUEUE, ATTRIBUTES_JOB, DOCKER, SWITCH)
SETTINGS = "/etc/corepin"
POLICY = f"{SETTINGS}/policy.json"
METRICS_NAME = "corepin.prom"  # This file lies in execute_node_metrics_dir.
SERVICE_UNIT = "/etc/systemd/system/corepin.service"
SOCKET_UNIT = "/etc/systemd/system/corepin.socket"

# A reboot removes these files, along with the jobs and the startd that they describe.
RUN = "/run/corepin"
SOCKET = f"{RUN}/socket"
CLAIMS = f"{RUN}/claims"
ATTRIBUTES = f"{RUN}/attributes"
READY = f"{RUN}/ready.conf"  # Starters use the wrapper while this file exists.
SECOND_STARTS = f"{RUN}/second-starts"  # It lists the jobs whose programs the wrapper could not run.
# A holdover keeps the old settings for a startd that still needs its restart.
HOLDOVER_CONFIG = f"{RUN}/holdover.conf"
HOLDOVER_POLICY = f"{RUN}/holdover.json"
FALLBACK = f"{RUN}/fallback.json"  # It holds the files that the running startd is known to accept.

LOCK = "/run/corepin.lock"  # It exists while a run changes the node.

# These files belong to a restart that is under way. They lie outside RUN, since a removal deletes that directory.
RESTARTER = "/run/corepin-restart"
# This holds the restart's state while it runs, and its outcome afterwards.
RESTART_OUTCOME = "/run/corepin-restart.json"
CALL_OFF = "/run/corepin-restart.call-off"
CLOSING = "/run/corepin-restart.conf"
# Through this config file the master advertises the node's restart ticket to the pool.
RESTART_MARK = "/run/corepin-restart.place"
CLOSING_HOOK_NAME = "zz-corepin-restart.conf"

# systemd keeps these files while our transient units run.
RESTARTING = "/run/systemd/transient/corepin-restart.service"
# This unit removes the wrapper once no starter can need it.
RETIRING = "/run/systemd/transient/corepin-retire.service"

# While this file exists, no new job is pinned. It lies outside SETTINGS, which a change of mode removes.
SWITCHED_OFF = "/etc/corepin-off.conf"
