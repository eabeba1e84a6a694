#!/bin/sh
# Starts a personal HTCondor, and runs one job in it. HTCondor counts all of the machine's CPUs unless NUM_CPUS is set.
export PATH=/usr/bin:/usr/sbin
mkdir pool && cd pool && mkdir log spool execute lock run
cat > config <<END
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOCAL_DIR = $PWD
LOCK = $PWD/lock
RUN = $PWD/run
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
COLLECTOR_HOST = 127.0.0.1:9700
NUM_CPUS = $(nproc)
USE_SHARED_PORT = false
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
SEC_DEFAULT_AUTHENTICATION_METHODS = CLAIMTOBE
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
ENABLE_KERNEL_TUNING = false
ENABLE_URL_TRANSFERS = false
RUNBENCHMARKS = false
NEGOTIATOR_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 1
UPDATE_INTERVAL = 1
END
export CONDOR_CONFIG=$PWD/config
condor_master -f > /dev/null 2>&1 &
printf '#!/bin/sh\ngrep Cpus_allowed_list /proc/self/status | cut -f 2 > %s/mask; exec sleep 600\n' "$PWD" > inner
chmod +x inner
printf 'executable = inner\nrequest_memory = 1\nqueue\n' > inner.sub
until condor_submit inner.sub > /dev/null 2>&1; do sleep 1; done
until [ -s mask ]; do sleep 0.5; done
echo "the pilot has CPUs $COREPIN_CPUS, and its job ran on $(cat mask)"
