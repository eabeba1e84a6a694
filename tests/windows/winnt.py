"""What GetLogicalProcessorInformationEx returns for a machine, laid out by ctypes from the structures of winnt.h."""

from ctypes import Structure, sizeof
from ctypes import c_uint8 as BYTE
from ctypes import c_uint16 as WORD
from ctypes import c_uint32 as DWORD
from ctypes import c_uint64 as KAFFINITY

CORE, NUMA_NODE, CACHE, PACKAGE, GROUP, DIE, MODULE = 0, 1, 2, 3, 4, 5, 7


def structure(**fields):
    return type("structure", (Structure,), {"_fields_": list(fields.items())})


GROUP_AFFINITY = structure(Mask=KAFFINITY, Group=WORD, Reserved=WORD * 3)
PROCESSOR_GROUP_INFO = structure(
    MaximumProcessorCount=BYTE, ActiveProcessorCount=BYTE, Reserved=BYTE * 38, ActiveProcessorMask=KAFFINITY
)
# Each of these goes on with GroupCount and GroupMasks.
PROCESSOR_RELATIONSHIP = {"Flags": BYTE, "EfficiencyClass": BYTE, "Reserved": BYTE * 20}
NUMA_NODE_RELATIONSHIP = {"NodeNumber": DWORD, "Reserved": BYTE * 18}
CACHE_RELATIONSHIP = {
    **{"Level": BYTE, "Associativity": BYTE, "LineSize": WORD, "CacheSize": DWORD, "Type": DWORD},
    "Reserved": BYTE * 18,
}


def reply(topology, group_size=64, legacy=False):
    """For RelationAll. In `legacy` versions of Windows, a node or a cache has one mask and a GroupCount of 0."""

    def masks(cpus):
        groups = sorted({cpu // group_size for cpu in cpus}) or [0]
        return {group: sum(1 << cpu % group_size for cpu in cpus if cpu // group_size == group) for group in groups}

    def related(relationship, fields, cpus, **values):
        affinities = tuple(GROUP_AFFINITY(mask, group) for group, mask in masks(cpus).items())
        count = 0 if legacy and relationship in (NUMA_NODE, CACHE) else len(affinities)
        layout = structure(**fields, GroupCount=WORD, GroupMasks=GROUP_AFFINITY * len(affinities))
        return _record(relationship, layout(**values, GroupCount=count, GroupMasks=affinities))

    records = [related(PACKAGE, PROCESSOR_RELATIONSHIP, cpus) for cpus in topology.sockets]
    for cpus in topology.cores:
        rank = sum(cpus <= faster for index in range(1, len(topology.kinds)) for faster in topology.kinds[:index])
        records.append(related(CORE, PROCESSOR_RELATIONSHIP, cpus, Flags=len(cpus) > 1, EfficiencyClass=rank))
        records += [related(CACHE, CACHE_RELATIONSHIP, cpus, Level=level, Associativity=3) for level in (1, 2)]
        records += [] if legacy else [related(MODULE, PROCESSOR_RELATIONSHIP, cpus)]
    records += [] if legacy else [related(DIE, PROCESSOR_RELATIONSHIP, cpus) for cpus in topology.sockets]
    records += [related(CACHE, CACHE_RELATIONSHIP, cpus, Level=3, LineSize=64) for cpus in topology.l3s]
    records += [
        related(NUMA_NODE, NUMA_NODE_RELATIONSHIP, topology.nodes.get(node, ()), NodeNumber=node)
        for node in topology.memory_mb
    ]
    groups = tuple(
        PROCESSOR_GROUP_INFO(group_size, bin(mask).count("1"), ActiveProcessorMask=mask)
        for mask in masks(topology.online).values()
    )
    layout = structure(
        MaximumGroupCount=WORD, ActiveGroupCount=WORD, Reserved=BYTE * 20, GroupInfo=PROCESSOR_GROUP_INFO * len(groups)
    )
    records.append(_record(GROUP, layout(len(groups), len(groups), GroupInfo=groups)))
    return b"".join(reversed(records))  # no order is documented


def _record(relationship, body):
    layout = structure(Relationship=DWORD, Size=DWORD, Body=type(body))
    return bytes(layout(relationship, sizeof(layout), body))
