"""Configurations of the kinds that sites have, for a node of 32 threads and 64 GB.

Where ../shared/sites has a file of the same name, that one is used.
"""

from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared" / "sites"
_HALVES = "NUM_SLOTS_TYPE_3 = 2\nSLOT_TYPE_3 = cpus=16\nSLOT_TYPE_3_PARTITIONABLE = true\n"
_OWN = {
    "fixed-size-slots": _HALVES,
    "headroom": "NUM_CPUS = $(DETECTED_CORES) - 2\n",
    "memory-per-slot": "NUM_SLOTS_TYPE_2 = $(NUM_CPUS)\nSLOT_TYPE_2 = memory=2048, cpus=1\n",
    "one-gpu": "use feature : GPUs\nGPU_DISCOVERY_EXTRA = $(GPU_DISCOVERY_EXTRA) -simulate:4,1\n",
    "overlapping-slot": "NUM_CPUS = 64\nNUM_SLOTS_TYPE_1 = 32\nSLOT_TYPE_1 = cpus=1\n"
    "NUM_SLOTS_TYPE_2 = 1\nSLOT_TYPE_2 = cpus=32\n",
    "own-cpu-lists": f"{_HALVES}ENFORCE_CPU_AFFINITY = true\n"
    + "".join(
        f"SLOT{half + 1}_CPU_AFFINITY = {','.join(str(cpu) for cpu in range(32) if cpu // 8 % 2 == half)}\n"
        for half in (0, 1)
    ),
}
SITES = {name: file.read_text() if (file := SHARED / f"{name}.conf").exists() else text for name, text in _OWN.items()}
