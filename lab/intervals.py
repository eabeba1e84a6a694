"""Takes back what makes a lab's startd hasty, since an update every 2 s can hide a fault or a cost."""

from lab.node import CONFIG_DIR

# The negotiator and the schedd stay quick. They only decide how soon a job reaches the node.
DEFAULTS = {"UPDATE_INTERVAL": 300, "CLAIM_WORKLIFE": 1200}


def use_defaults(pool, host):
    """Gives a running startd HTCondor's default intervals. The `pool` fixture undoes it after a test."""
    host.write(f"{CONFIG_DIR}/40-intervals", "".join(f"{knob} = {value}\n" for knob, value in DEFAULTS.items()))
    host.run("condor_reconfig -daemon startd")

    def taken():
        answer = host.run(f"condor_config_val -startd {' '.join(DEFAULTS)}", check=False).stdout
        return answer.split() == [str(value) for value in DEFAULTS.values()]

    pool.wait(taken, f"the startd of {host} to take the default intervals")
