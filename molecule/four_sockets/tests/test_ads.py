"""The ads that the collector holds of a 4-socket and a 2-socket node."""

HARDWARE = ("CpuSockets", "CpuPhysicalCores", "CpuCoresPerSocket", "CpuThreadsPerCore", "CpuNumaNodes")


def advertised(pool, host, *names):
    return [tuple(ad.get(name) for name in names) for ad in pool.slots(host)]


def test_every_node_advertises_its_shape(pool):
    pool.wait(lambda: all("CpuSockets" in ad for ad in pool.slots()), "the collector to hear of the change")

    assert advertised(pool, "big", *HARDWARE) == [(4, 48, 12, 2, 4)]
    assert advertised(pool, "small", *HARDWARE) == [(2, 16, 8, 2, 2)]
    assert advertised(pool, "big", "TotalCpus", "CpuSlotsPerCore", "CpuAffinityMode") == [(96, 2, "wrapper")]
