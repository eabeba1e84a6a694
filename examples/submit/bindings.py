"""Submits a job with a shape from Python, and prints the CPUs that it got."""

import time

import htcondor

job = htcondor.Submit(
    {
        "executable": "/bin/sleep",
        "arguments": "1",
        "transfer_executable": "false",
        "should_transfer_files": "yes",
        "request_cpus": "2",
        "MY.CpuPlacement": '"spread"',  # a ClassAd string, so it has quotes of its own
    }
)
schedd = htcondor.Schedd()
cluster = schedd.submit(job).cluster()

while not (ended := list(schedd.history(f"ClusterId == {cluster}", ["ChirpPinnedCpus", "ChirpPinStatus"], match=1))):
    time.sleep(1)
print(f"job {cluster} had CPUs {ended[0]['ChirpPinnedCpus']} by {ended[0]['ChirpPinStatus']}")
