"""Give a job one unit on each core, since two threads of one core do little more work than one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .cores import Take, first
from .domains import NODE, SOCKET, roomiest_first
from .free import Region, room
from .layout import Position
from .promises import Promises, fewest_holding

NEARLY_FULL = 0.8  # of the machine's CPUs, before the new job has its own

Offers = dict[Position, list[Take]]


def choose(regions: Sequence[Region], shares: int, promises: Promises) -> list[Take]:
    """Each region holds the job, and all have the same number of NUMA nodes."""
    if promises.fullness(promises.capacity, 0) <= NEARLY_FULL:
        return _cores(_fastest(regions, shares, promises), shares)
    if len(set(map(NODE, regions[0]))) > fewest_holding(promises.capacity.values(), shares):
        return _split(regions, shares)
    # Hardly a core is idle, so the job goes where it leaves the largest blocks free.
    return _cores(min(regions, key=lambda region: (_sockets(region), room(region))), shares)


def _fastest(regions: Sequence[Region], shares: int, promises: Promises) -> Region:
    """The one with most cores for the job, then with most idle ones, and then the emptiest."""
    usual = promises.usual_size

    def rank(region: Region) -> tuple[float, ...]:
        idle = sum([block.idle_cores.first_room for block in region])
        doubled = max(shares - sum([block.first_room for block in region]), 0)  # shares beside the job's own on a core
        # A narrow job takes the idle cores that a job of the usual size would leave over.
        left_over = (idle - shares) % usual if shares < usual else 0
        fullness = promises.fullness(set(map(NODE, region)), shares)
        return doubled, -min(idle, shares), _sockets(region), left_over, fullness

    return min(regions, key=rank)


def _split(regions: Sequence[Region], shares: int) -> list[Take]:
    """The job fills the roomiest node, so that its end frees one large block and not several small ones."""
    best = min(regions, key=lambda each: (_sockets(each), -room(roomiest_first(each, NODE)[0]), room(each)))
    takes: list[Take] = []
    for node in roomiest_first(best, NODE):
        takes += _cores(node, part := min(room(node), shares))
        shares -= part
    return takes


def _sockets(region: Region) -> int:
    return len(set(map(SOCKET, region)))


def _cores(region: Region, shares: int) -> list[Take]:
    """Idle cores, then the free threads of others' cores, and only then a second thread of the job's own."""
    return first(_in_few_caches(_tiers(region), shares), shares)


def _tiers(region: Region) -> list[Offers]:
    """The best first. Units that other jobs are on come last, the least loaded first."""
    tiers: dict[tuple[int, int, bool], Offers] = defaultdict(lambda: defaultdict(list))
    for block in region:
        for core in block.cores:
            for thread, (unit, free, size) in enumerate(zip(core.units, core.rooms, core.sizes)):
                tiers[size - free, thread, not core.idle][block.position].append(Take(core, unit, free))
    return [tiers[key] for key in sorted(tiers)]


def _in_few_caches(tiers: list[Offers], shares: int) -> Iterator[Take]:
    """Yields the offers of each tier in an order that keeps the job in few L3 caches.

    The caches that the job is in already come first. Next comes the smallest cache that holds the rest of the job or,
    if none does, the one with most room.
    """
    used: set[Position] = set()
    for tier in tiers:
        rooms = {position: sum([offer.shares for offer in offers]) for position, offers in tier.items()}
        while rooms:
            sockets = {position.socket for position in used}
            *_, position = min(
                (
                    position not in used,
                    position.socket not in sockets,
                    free < shares,
                    position.kind,
                    abs(free - shares),
                    position,
                )
                for position, free in rooms.items()
            )
            used.add(position)
            shares -= rooms.pop(position)
            yield from tier[position]
