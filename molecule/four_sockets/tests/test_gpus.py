"""HTCondor's simulated GPUs in per-NUMA slots. The first two lie in node 1, the third in node 0, and others nowhere."""

from lab import node

PER_NUMA = {"execute_node_slots": "per_numa", "execute_node_restart": "peaceful"}
SITE = "MACHINE_RESOURCE_INVENTORY_GPUs = $(LIBEXEC)/condor_gpu_discovery -properties -simulate:{}\n"
# What NVIDIA's tool says of the first card, split in two, and of the second.
NVIDIA_SMI = """#!/bin/sh
a=GPU-a0223334-4445-5667-899a-abbccddeeff0 b=GPU-b1223334-4445-5667-899a-abbccddeeff0
[ "$1" = -L ] || exec printf '%s\\n' "$a, 00000000:40:00.0" "$b, 00000000:41:00.0"
echo "GPU 0: A100 (UUID: $a)"
for part in 0 1; do echo "  MIG 3g.20gb Device $part: (UUID: MIG-$a/$part/0)"; done
echo "GPU 1: A100 (UUID: $b)"
"""


def gpus(pool):
    """Of each slot, shortened to a letter for the card."""
    lists = (
        ad.get("AssignedGPUs", "").replace(",", " ").split()
        for ad in pool.slots("small")
        if ad.get("PartitionableSlot")
    )
    return ["".join(sorted(id.rpartition("GPU-")[2][0] for id in ids)) for ids in lists]


def test_each_gpu_is_offered_once_by_the_slot_of_its_node(pool):
    host = pool["small"]
    host.write("/usr/local/bin/nvidia-smi", NVIDIA_SMI, mode="755")
    # HTCondor itself deals out GPUs that are listed twice, and this release of it counts them once.
    cases = {"4,2 -repeat": ["a", "b"], "4,5": ["cde", "ab"], "5,1": ["", "aa"], "4,3": ["c", "ab"]}
    for simulated, expected in cases.items():
        host.write(node.LOCAL, SITE.format(simulated))
        with pool.fresh_ads(host):
            pool.play(limit=host, **PER_NUMA)
        assert gpus(pool) == expected, simulated

    job = pool.probe(on=host, request_gpus=2)
    assert job.env["_CONDOR_SLOT"].startswith("slot2_")
    host.run("condor_reconfig")
    assert not pool.play(limit=host, **PER_NUMA).changed[host.name]
    pool.finish(job)

    host.write(node.LOCAL, SITE.format("4,1"))  # two have fallen off the bus
    pool.restart_startd(host)
    assert "".join(gpus(pool)) == "a"


def test_gpus_that_htcondor_finds_by_itself_go_to_their_nodes_too(pool):
    host = pool["small"]
    host.write(node.LOCAL, "GPU_DISCOVERY_EXTRA = -simulate:4,3\n")
    with pool.fresh_ads(host):
        pool.play(limit=host, **PER_NUMA)

    assert gpus(pool) == ["c", "ab"]


def test_a_restart_that_did_not_help_is_not_repeated(pool):
    """A line of the site's hides the GPUs from the slots, as an unforeseen release of HTCondor might."""
    host = pool["small"]
    blind = SITE.format("4,3") + "".join(f"STARTD.COREPIN_GPUS_{number} = disk=auto\n" for number in (1, 2))
    host.write(node.LOCAL, blind)
    with pool.fresh_ads(host):
        pool.play(limit=host, **PER_NUMA)
    started = pool.slots(host)[0]["DaemonStartTime"]

    assert "did not help" in pool.play(limit=host, **PER_NUMA).output
    assert (gpus(pool) != ["c", "ab"], pool.slots(host)[0]["DaemonStartTime"]) == (True, started)


def test_the_startd_starts_when_a_card_was_replaced_under_the_same_name(pool):
    host = pool["small"]
    discovery = "#!/bin/sh\n$(condor_config_val LIBEXEC)/condor_gpu_discovery -properties -by-index -simulate:4,2{}\n"
    host.write("/opt/discovery", discovery.format(""), mode="755")
    own_slots = "use feature : PartitionableSlot(1, 50%)\nuse feature : StaticSlots(3, 1, 50%)\n"
    host.write(node.LOCAL, f"MACHINE_RESOURCE_INVENTORY_GPUs = /opt/discovery\n{own_slots}")
    with pool.fresh_ads(host):
        pool.play(limit=host, **PER_NUMA)
    assert gpus(pool) == ["", "CC"]

    host.write("/opt/discovery", discovery.format(" | sed s/b1223334/f5223334/"), mode="755")
    pool.restart_startd(host)
    assert gpus(pool) == ["C", "C"]
