"""Placement on small irregular machines, checked against the rules themselves and against exhaustive search."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.make_room.decision import make_room
from plugins.module_utils.placement.make_room.movable import MAX_MOVES, MoveLimits
from plugins.module_utils.placement.request import Request
from plugins.module_utils.topology.model import Topology
from tests.machines import Machine

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@dataclass
class Node:
    """A machine with job CPUs, and the shares that other jobs hold on each."""

    topology: Topology
    factor: int
    load: dict

    def allocator(self):
        allocator = CpuAllocator(self.topology, self.load, self.factor)
        allocator.hold("others", Counter(self.load).elements())
        return allocator

    def room(self, cpus):
        return sum(self.factor - self.load[cpu] for cpu in cpus if cpu in self.load)

    def idle_cores(self):
        cores = (core.intersection(self.load) for core in self.topology.cores)
        return [core for core in cores if core and not any(self.load[cpu] for cpu in core)]


@st.composite
def topologies(draw):
    topology = Machine(
        sockets=draw(st.integers(1, 3)),
        nodes=draw(st.integers(1, 2)),
        l3s=draw(st.sampled_from([0, 1, 2, 4])),
        cores=4,
        threads=draw(st.sampled_from([1, 2, 4])),
        siblings=draw(st.sampled_from(["split", "adjacent"])),
    ).topology
    has_strays = draw(st.booleans())
    return replace(topology, nodes={node: cpus for node, cpus in topology.nodes.items() if node or not has_strays})


@st.composite
def nodes(draw, factors=(1, 2, 4)):
    topology, factor = draw(topologies()), draw(st.sampled_from(factors))
    rng, busy = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([0.1, 0.5, 0.9]))
    cpus = [cpu for cpu in sorted(topology.online) if rng.random() < 0.9]
    node = Node(topology, factor, {cpu: rng.randint(1, factor) * (rng.random() < busy) for cpu in cpus})
    assume(node.room(cpus))
    return node


def fitting(data, node):
    return data.draw(st.integers(1, node.room(node.load)), label="shares")


def spanned(groups, cpus):
    return sum(1 for group in groups if not group.isdisjoint(cpus))


def fewest_holding(rooms, shares):
    rooms = sorted(rooms, reverse=True)
    return next(count for count in range(1, len(rooms) + 1) if sum(rooms[:count]) >= shares)


@seeded
@given(nodes(), st.data())
def test_every_request_gets_its_shares_and_overloads_only_when_room_is_short(node, data):
    some_cpus = st.frozensets(st.sampled_from(sorted(node.topology.online)))
    request = Request(
        shares=data.draw(st.integers(1, node.room(node.load) + 2)),
        within=data.draw(st.none() | some_cpus),
        near=data.draw(some_cpus),
        spread=data.draw(st.booleans()),
        max_sockets=data.draw(st.none() | st.integers(1, 3)),
        memory_mb=data.draw(st.sampled_from([0, 9000, 20_000, 999_999])),
        balance=data.draw(st.booleans()),
        gpus=tuple(data.draw(st.lists(some_cpus, max_size=3))),
    )
    usable = node.load.keys() & (request.within or ()) or node.load.keys()
    allocator = node.allocator()
    shares = allocator.place(request)
    assert len(shares) == request.shares
    assert list(shares) == sorted(shares)
    assert usable >= set(shares)
    allocator.hold("job", shares)
    assert allocator.overloaded(shares) == (request.shares > node.room(usable))


@seeded
@given(nodes(), st.data())
def test_a_job_spans_the_fewest_nodes_and_keeps_to_idle_cpus_where_one_node_has_them(node, data):
    count, domains = fitting(data, node), node.topology.numa_domains
    near = data.draw(st.sampled_from([frozenset(), *domains]))
    shares = node.allocator().place(Request(count, near=near, balance=data.draw(st.booleans())))
    assert spanned(domains, shares) == fewest_holding(map(node.room, domains), count)
    idle = {cpu for cpu, load in node.load.items() if not load}
    if any(node.room(domain & idle) >= count for domain in domains):
        assert idle >= set(shares)


@seeded
@given(nodes(factors=[1]), st.data())
def test_no_other_choice_is_better_in_the_order_of_weight(node, data):
    free = [cpu for cpu, load in node.load.items() if not load]
    kept = data.draw(st.permutations(free))[:12]
    assume(len(kept) > 1)
    node.load.update(dict.fromkeys(set(free).difference(kept), 1))
    count = data.draw(st.integers(2, len(kept)))
    topology, on_idle_cores = node.topology, frozenset().union(*node.idle_cores())

    def weight(cpus):
        domains = [spanned(groups, cpus) for groups in (topology.numa_domains, topology.sockets, topology.l3s)]
        return *domains, len(set(cpus) - on_idle_cores), spanned(topology.cores, cpus)

    assert weight(node.allocator().place(Request(count))) == min(map(weight, combinations(kept, count)))


@seeded
@given(nodes())
def test_one_cpu_gets_an_idle_core_on_a_quiet_machine(node):
    assume(2 * len(node.idle_cores()) > spanned(node.topology.cores, node.load))
    [cpu] = node.allocator().place(Request(1))
    assert any(cpu in core for core in node.idle_cores())


@seeded
@given(nodes(), st.data())
def test_a_spread_job_is_uneven_only_where_a_node_is_full(node, data):
    shares = node.allocator().place(Request(fitting(data, node), spread=True, balance=data.draw(st.booleans())))
    parts = {domain: sum(cpu in domain for cpu in shares) for domain in node.topology.numa_domains}
    assert all(part >= max(parts.values()) - 1 or part == node.room(domain) for domain, part in parts.items())


@seeded
@given(nodes(), st.integers(1, 3), st.data())
def test_a_socket_aware_job_gets_all_that_the_best_sockets_have_in_idle_cores(node, max_sockets, data):
    count, idle = fitting(data, node), frozenset().union(*node.idle_cores())
    shares = node.allocator().place(Request(count, max_sockets=max_sockets))

    def on_best_sockets(amount):
        return sum(sorted((amount(socket & idle) for socket in node.topology.sockets), reverse=True)[:max_sockets])

    assert on_best_sockets(lambda cpus: sum(cpu in cpus for cpu in shares)) == min(count, on_best_sockets(node.room))


@seeded
@given(nodes(), st.data())
def test_a_placement_depends_on_what_is_held_and_not_on_the_past(node, data):
    request = Request(fitting(data, node), memory_mb=9000, balance=data.draw(st.booleans()))
    used = CpuAllocator(node.topology, node.load, node.factor)
    for job, count in enumerate(data.draw(st.lists(st.integers(1, 9), max_size=6))):
        used.hold(job, used.place(Request(count)), 5000)
    used.hold("others", Counter(node.load).elements())
    for job in range(6):
        used.release(job)
    assert used.place(request) == used.place(request) == node.allocator().place(request)


@dataclass
class Crowd:
    """A nearly full allocator, what is known of its jobs and its memory, and a request of any sort."""

    topology: Topology
    allocator: CpuAllocator
    move_limits: dict
    free_mb: dict
    request: Request

    def span(self, shares):
        topology = self.topology
        levels = (topology.numa_domains, topology.sockets, topology.l3s, topology.cores)
        return [spanned(groups, shares) for groups in levels]

    def slowest_kind(self, shares):
        return max((kind for kind, cpus in enumerate(self.topology.kinds) if not cpus.isdisjoint(shares)), default=0)


@st.composite
def crowds(draw):
    hybrid = Machine(sockets=2, cores=3, efficient_cores=4).topology
    topology = draw(topologies() | st.just(hybrid))
    rng = draw(st.randoms(use_true_random=True))
    cpus = [cpu for cpu in sorted(topology.online) if rng.random() < 0.97]
    allocator = CpuAllocator(topology, cpus, rng.choice([1, 1, 2, 4]), whole_cores=rng.random() < 0.2)
    assume(allocator.capacity > 3)

    def sometimes(value, otherwise=None):
        return value if rng.random() < 0.2 else otherwise

    def some_cpus():
        return rng.choice([*topology.numa_domains, *topology.sockets, frozenset(rng.sample(cpus, len(cpus) // 2))])

    move_limits = {}
    while allocator.free_shares:
        job, size = len(move_limits), min(rng.choice([1, 1, 1, 2, 3, 4, 8]), allocator.free_shares)
        balance, memory_mb = rng.random() < 0.5, rng.choice([0, 3000, 20_000])
        allocator.hold(job, allocator.place(Request(size, spread=sometimes(True, False), balance=balance)), memory_mb)
        limits = MoveLimits(rng.choice([0, 100, 900]), sometimes(rng.randint(1, MAX_MOVES), 0), sometimes(some_cpus()))
        move_limits[job] = replace(limits, balance=balance) if rng.random() < 0.9 else None
    size = rng.randint(2, min(allocator.capacity // 2, 12))
    while allocator.free_shares < size:
        allocator.release(rng.choice(list(allocator.jobs)))
    if sometimes(True):
        allocator.hold("overload", [rng.choice(cpus)])
        move_limits["overload"] = MoveLimits()
    free_mb = {node: rng.choice([0, 1000, 9999, 9999]) for node in topology.nodes}
    wishes = (
        sometimes(some_cpus()),
        sometimes(some_cpus(), frozenset()),
        rng.random() < 0.1,
        sometimes(rng.randint(1, 2)),
        sometimes(rng.choice([3000, 20_000]), 0),
        rng.random() < 0.5,
        sometimes((some_cpus(), some_cpus())[: rng.randint(1, 2)], ()),
    )
    return Crowd(topology, allocator, move_limits, free_mb, Request(size, *wishes))


@settings(seeded, max_examples=500)
@given(crowds())
def test_making_room_harms_nobody(crowd):
    allocator, request, asked = crowd.allocator, crowd.request, []
    before, load, plain = dict(allocator.jobs), dict(allocator.load), allocator.place(request)
    shares, moves = make_room(
        allocator, request, lambda job: asked.append(job) or crowd.move_limits[job], crowd.free_mb
    )
    assert (allocator.jobs, allocator.load, allocator.place(request)) == (before, load, plain)
    assert len(asked) == len(set(asked))
    assert len(shares) == request.shares
    assert allocator.usable(request.within) >= set(shares)

    arriving = Counter()
    for job, new in moves.items():
        old, limits = before[job], crowd.move_limits[job]
        assert new != old
        assert len(new) == len(old)
        assert len(old) < request.shares or request.gpus
        assert limits.moves < MAX_MOVES
        assert limits.within is None or allocator.cpus_of(new) <= limits.within
        levels = 3 if limits.balance else None  # A balanced job may take more cores.
        assert all(now <= then for now, then in zip(crowd.span(new)[:levels], crowd.span(old)))
        assert crowd.slowest_kind(new) <= crowd.slowest_kind(old) or crowd.span(plain)[0] > 1
        for node in set(crowd.topology.nodes_of(new)).difference(crowd.topology.nodes_of(old)):
            arriving[node] += limits.memory_mb
            assert limits.memory_mb <= request.memory_mb or not request.memory_mb
    assert all(size <= crowd.free_mb[node] for node, size in arriving.items())

    fitted = allocator.free(allocator.usable(request.within))
    if sum(block.free_shares for block in fitted) >= request.shares and not request.max_sockets and not request.gpus:
        assert crowd.span(shares)[0] <= crowd.span(plain)[0]
    for job, held in {"new": shares, **moves}.items():
        allocator.hold(job, held)
    if shares != plain or moves:
        assert not any(map(allocator.overloaded, (shares, *moves.values())))
    if crowd.span(plain)[0] == 1 and not any(load[unit] for unit in plain) and not request.gpus:
        assert all(allocator.load[unit] == own for unit, own in Counter(shares).items())


@seeded
@given(nodes(factors=[1]), st.data())
def test_among_one_cpu_jobs_a_job_is_placed_as_well_as_on_an_empty_machine(node, data):
    request = Request(min(fitting(data, node), 16), balance=data.draw(st.booleans()))
    allocator = CpuAllocator(node.topology, node.load)
    domains, ideal = node.topology.numa_domains, allocator.place(request)
    for cpu in (cpu for cpu, load in node.load.items() if load):
        allocator.hold(cpu, [cpu])
    shares, _ = make_room(allocator, request, lambda _: MoveLimits())
    assert spanned(domains, shares) == spanned(domains, ideal)


@seeded
@given(nodes(factors=[1]), st.data())
def test_a_balanced_job_gets_the_most_cores_in_the_fewest_caches_and_there_the_most_idle_ones(node, data):
    cpus = set(node.allocator().place(Request(fitting(data, node), balance=True)))
    [home, *others] = [domain for domain in node.topology.numa_domains if domain & cpus]
    assume(not others)
    free, cores = {cpu for cpu in home if node.room([cpu])}, node.topology.cores
    assert spanned(cores, cpus) == min(len(cpus), spanned(cores, free))
    caches = [cache & free for cache in node.topology.l3s or [home]]
    assert spanned(caches, cpus) == fewest_holding([spanned(cores, cache) for cache in caches], spanned(cores, cpus))
    in_its_caches = set().union(*(cache for cache in caches if cache & cpus))
    assert spanned(node.idle_cores(), cpus) == min(len(cpus), spanned(node.idle_cores(), in_its_caches))


@seeded
@given(nodes(), st.integers(0, 60_000), st.data())
def test_a_home_is_the_fewest_whole_nodes_that_are_large_enough(node, memory_mb, data):
    sizes = data.draw(st.lists(st.sampled_from([0, 8000, 16000]), min_size=6, max_size=6))
    node.topology = topology = replace(node.topology, memory_mb=dict(enumerate(sizes)))
    usable = [domain & node.load.keys() for domain in topology.numa_domains if domain & node.load.keys()]
    count = data.draw(st.integers(1, len(node.load) * node.factor))

    def memory(cpus):
        return sum(sizes[each] for each in topology.nodes_of(cpus))

    unions = (set().union(*some) for n in range(len(usable)) for some in combinations(usable, n + 1))
    enough = [
        cpus
        for cpus in unions
        if len(cpus) * node.factor >= count and memory(cpus) >= min(memory_mb, memory(node.load))
    ]
    home = node.allocator().home_for(Request(count, memory_mb=memory_mb))
    assert home in enough
    assert spanned(usable, home) == spanned(usable, enough[0])
