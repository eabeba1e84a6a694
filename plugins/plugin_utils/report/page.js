// Draws the report from its data. Text enters the page only as text nodes and properties, never as markup.
"use strict";

const PAGE = 48; // nodes drawn at a time
const JOBS_PAGE = 200;
const USERS_SHOWN = 24;
const MESSAGES_SHOWN = 3;
const NAMES_SHOWN = 6;
const FEW_NODES = 200;
const WIDE_CORES = 128;
// Findings of these kinds are shown as warnings, and all others as errors.
const MILD = ["drift", "restart_owed", "unpinned", "split", "stopped"];
const NO_NODE = { node: "", job: "", finding: "" };
const WHOLE_FLEET = { search: "", show: "" };
const NO_VIEW = { ...NO_NODE, ...WHOLE_FLEET, colour: "id" };

const $ = (id) => document.getElementById(id);
const { generated, summary, kinds, nodes, drawings } = JSON.parse($("data").textContent);
const NO_JOB = { id: "", user: "", slot: "", asked: 0, cpus: "", numa: "", borrowed: "" };
const jobsOf = new Map(nodes.map((node) => [node, (node.map?.jobs ?? []).map((job, index) => ({ ...NO_JOB, ...job, node, index }))]));
const allJobs = [...jobsOf.values()].flat();

// Building blocks

// Returns a new element. `name` is a tag and its classes, as in "div.panel". Children that are falsy are left out.
function el(name, children = [], properties = {}) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...[children].flat(Infinity).filter(Boolean));
  return element;
}

const number = new Intl.NumberFormat("en").format;
// Returns a count with its noun, as in "1 job" or "2 jobs".
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
// Returns the CSS class for a kind of finding.
const tone = (kind) => (MILD.includes(kind) ? "warn" : "bad");
const gibibytes = (mebibytes) => number(Math.round(mebibytes / 102.4) / 10);
// Returns a list after its noun, as in "CPUs 2,4". The noun comes first, since "CPU 39" is a name and "39 CPUs" a
// count.
const named = (noun, list) => list && `${noun}${/[,-]/.test(list) ? "s" : ""} ${list}`;
// Returns the parts that are not empty, with a separator between them. The parts may be elements.
const joined = (parts, between = ", ") => parts.filter(Boolean).flatMap((part) => [between, part]).slice(1);
const row = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));

// Returns the text in parts, so that a line may break between the ranges of a CPU list, but not inside a range or
// number.
const unbroken = (text) =>
  text.split(/(\d+(?:-\d+)?|,)/).map((part) => (part === "," ? [part, el("wbr")] : /^\d/.test(part) ? el("span.range", part) : part));

// Returns the items as [key, items] pairs, with the largest group first.
function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

// Returns a collapsible section. `contents` is called only when the section is first opened.
function folded(label, contents, open = false) {
  const details = el("details", el("summary", label), { open });
  const fill = () => details.append(...contents());
  if (open) fill();
  else details.addEventListener("toggle", fill, { once: true });
  return details;
}

// Views. A view says what the page shows, and the address holds all of it, as in #node7?search=alice.

// Returns the URL fragment for a view. Options that have their default value are left out.
function address({ node = "", ...rest }) {
  const options = String(new URLSearchParams(Object.entries(rest).filter(([name, value]) => value !== NO_VIEW[name])));
  return `#${encodeURIComponent(node)}${options && `?${options}`}`;
}

// Returns the view that the page's address describes.
function currentView() {
  const [, name, options] = location.hash.match(/^#?([^?]*)(.*)/);
  const node = new URLSearchParams(`node=${name}`).get("node").trim();
  return { ...NO_VIEW, ...Object.fromEntries(new URLSearchParams(options)), node };
}

// Returns a link to another view. A click keeps the parts of the current view that `change` does not name.
const linkTo = (change, text, name = "a") => el(name, text, { href: address(change), change });
// Returns a link to a node, which highlights one of its jobs if a job id is given.
const link = (node, job = "") => linkTo({ node: node.name, job }, node.name);

// Filters. A figure takes its numbers from the list that it links to, so the two cannot differ.

// Returns a test of whether a job has a mark, such as "split". _marks in record.py gives the marks.
const has = (mark) => (job) => job.marks.includes(mark);
const [isSplit, overlaps] = [has("split"), has("overlap")];
const lacksJobData = (node) => !node.map?.jobs;

// A filter picks jobs with `job`, which brings their nodes along, and whole nodes with `node`.
const FILTERS = {
  "": { title: "All nodes", node: () => true },
  any: { title: "Need attention", node: (node) => node.findings.length },
  drifted: { title: "Not known to match the plan", node: (node) => node.findings.some(({ drift }) => drift) },
  ...Object.fromEntries(
    Object.entries(kinds).map(([name, { title }]) => [name, { title, job: has(name), node: (node) => node.findings.some(({ kind }) => kind === name) }]),
  ),
  ...(allJobs.some((job) => isSplit(job) && overlaps(job)) && {
    only_split: { title: "Split, not overlapping", job: (job) => isSplit(job) && !overlaps(job) },
    only_overlap: { title: "Overlapping, not split", job: (job) => overlaps(job) && !isSplit(job) },
    split_and_overlap: { title: "Split and overlapping", job: (job) => isSplit(job) && overlaps(job) },
  }),
  waiting: { title: "Jobs waiting for a CPU", job: has("waiting") },
  borrowing: { title: "Jobs that borrow CPUs", job: has("borrowing") },
  well_placed: { title: "Well-placed jobs", job: has("well_placed") },
  exempt: { title: "Exempt jobs", job: has("exempt") },
  overcommitted: { title: "Memory overcommitted", node: (node) => numaMemory(node).some(isOvercommitted) },
  no_job_data: { title: "Placement not measured", node: lacksJobData, countsUnreported: true },
  unmeasured: { title: "Waiting not measured", job: (job) => !has("measured")(job), node: lacksJobData, countsUnreported: true },
};

// Returns the jobs and nodes that the filter `show` picks, and the number of unreported jobs among them. A job is
// unreported if its startd counts it but no service describes it.
function listOf(show) {
  const filter = FILTERS[show] ?? {};
  const jobs = filter.job ? allJobs.filter(filter.job) : [];
  const hosts = new Set(jobs.map((job) => job.node));
  const picked = nodes.filter((node) => hosts.has(node) || filter.node?.(node));
  return { jobs, nodes: picked, unreported: filter.countsUnreported ? sum(picked.map((node) => node.jobs.unknown)) : 0 };
}

// Returns the size of a list in words, as in "3 jobs on 2 nodes".
function describeSize(list, between = " on ") {
  const jobs = list.jobs.length + list.unreported;
  return [jobs && counted(jobs, "job"), list.nodes.length && counted(list.nodes.length, "node")].filter(Boolean).join(between);
}

// Returns a link to a filter's list, with the text that `describe` gives for it, or "" if the list is empty.
function figure(show, describe) {
  const list = listOf(show);
  return list.nodes.length ? linkTo({ ...WHOLE_FLEET, show }, describe(list)) : "";
}

// Summary

// Returns a tile of the summary: a large value, its label, and details in small print.
const tile = (value, label, details, name = "b") => el("div.panel", [el(name, value), label, el("small", joined(details, "; "))]);
// Returns a link such as "3 split" to the jobs of a filter.
const jobFigure = (show, what) => figure(show, ({ jobs }) => `${number(jobs.length)}\u00a0${what}`);
// Returns a link such as "2 nodes not measured" to the list of a filter.
const notMeasured = (show) => figure(show, (list) => `${describeSize(list)} not measured`);

function placementTile() {
  const known = summary.jobs.pinned + summary.jobs.unpinned;
  const parts = [
    jobFigure(FILTERS.only_split ? "only_split" : "split", "split"),
    jobFigure(FILTERS.only_overlap ? "only_overlap" : "overlap", "overlapping"),
    jobFigure("split_and_overlap", "split and overlapping"),
    jobFigure("unpinned", "unpinned"),
  ];
  const share = figure("well_placed", ({ jobs }) => `${Math.floor((100 * jobs.length) / known)}%`);
  const unknown = notMeasured("no_job_data");
  return tile(share || (known ? "0%" : unknown ? "Not measured" : "No jobs"), "Jobs well placed", [
    known && joined([`${number(summary.placement.well_placed)} of ${number(known)}`, ...parts]),
    jobFigure("exempt", "more exempt"),
    unknown,
  ]);
}

function waitingTile() {
  const { measured, lent_cpus: lent } = summary.placement;
  const waiting = figure("waiting", ({ jobs }) => number(jobs.length));
  const unknown = notMeasured("unmeasured");
  return tile(waiting || (measured || !unknown ? "0" : "Not measured"), "Jobs waiting for a CPU", [
    figure("borrowing", ({ jobs }) => `${counted(lent, "CPU")} lent to ${counted(jobs.length, "job")}`),
    unknown,
  ]);
}

// Returns all the tiles of the summary.
function tiles() {
  const troubled = figure("any", (list) => number(list.nodes.length));
  const drifted = figure("drifted", (list) => `${number(list.nodes.length)} not known to match the plan`);
  const loads = nodes.map((node) => node.map?.load).filter(Boolean);
  const [used, capacity] = [0, 1].map((index) => sum(loads.map((load) => load[index])));
  return [
    placementTile(),
    waitingTile(),
    tile(troubled || "0", "Nodes need attention", [`of ${number(summary.nodes)}`, drifted], troubled ? "b.bad" : "b.good"),
    tile(number(summary.physical_cores), "Cores", [`${counted(summary.sockets, "socket")}, ${counted(summary.logical_cpus, "thread")}`]),
    tile(number(summary.slot_cpus), "Slot CPUs", [
      capacity && `${Math.round((100 * used) / capacity)}% in use, where jobs are pinned`,
      figure("overcommitted", (list) => `memory overcommitted on ${describeSize(list)}`),
    ]),
  ];
}

// Returns the sections under "Needs attention", one for each kind of finding that occurs.
function attentionSections() {
  const all = nodes.flatMap((node) => node.findings.map((finding, index) => ({ ...finding, node, index })));
  const sections = Object.entries(kinds).flatMap(([kind, { title, advice }]) => {
    const found = all.filter((finding) => finding.kind === kind);
    if (!found.length) return [];
    const messages = groupBy(found, (finding) => finding.message);
    const rest = messages.slice(MESSAGES_SHOWN);
    return el("div.kind", [
      el(`h3.${tone(kind)}`, [title, " ", el("small", figure(kind, describeSize))]),
      el("div", [
        messages.slice(0, MESSAGES_SHOWN).map(messageLine),
        rest.length && folded(`${number(rest.length)} more`, () => rest.map(messageLine)),
        el("small", advice),
      ]),
    ]);
  });
  return sections.length ? sections : [el("p.good", "Nothing. Every node matches its plan.")];
}

// Returns a line with one message, and links to the nodes that have it.
function messageLine([message, found]) {
  const links = (some) => joined(some.map(({ node, index }) => linkTo({ ...WHOLE_FLEET, node: node.name, finding: String(index) }, node.name)));
  const rest = found.slice(NAMES_SHOWN);
  const more = rest.length && el("a", ` and ${number(rest.length)} more`, { href: "#" });
  if (more) {
    more.onclick = (event) => {
      event.preventDefault();
      const added = links(rest);
      more.replaceWith(", ", ...added);
      added[0].focus();
    };
  }
  return el("p", [links(found.slice(0, NAMES_SHOWN)), more, " \u2013 ", unbroken(message)]);
}

// Returns a node's dot in the overview, which shows its load and whether it needs attention.
function dot(node) {
  const load = node.map?.load;
  const state = node.findings.length ? ".attention" : load ? "" : ".unknown";
  const title = [node.name, ...new Set(node.findings.map(({ kind }) => kinds[kind].title))].join("\n");
  const element = Object.assign(linkTo({ ...WHOLE_FLEET, node: node.name }, [], `a.dot${state}`), { title, tabIndex: -1 });
  if (load?.[1]) element.style.setProperty("--load", `${Math.min(100, (100 * load[0]) / load[1])}%`);
  return element;
}

// Returns a node's running affinity mode, followed by the planned mode if that differs.
function modeOf({ live_mode: live, mode: planned }) {
  return planned && planned !== live ? `${live ?? "no startd"} (${planned} planned)` : live;
}

// Returns the table that counts the nodes of each hardware shape.
function shapeTable() {
  const rows = groupBy(nodes.filter((node) => node.hardware), (node) => node.hardware.shape).map(([, alike]) => {
    const { sockets, numa_nodes, physical_cores, logical_cpus } = alike[0].hardware;
    const modes = [...new Set(alike.map(modeOf).filter(Boolean))].join(", ");
    return row("td", [...[alike.length, sockets, numa_nodes, physical_cores, logical_cpus].map(number), modes]);
  });
  return el("table", [row("th", ["Nodes", "Sockets", "NUMA nodes", "Cores", "Threads", "Mode"]), rows], { hidden: !rows.length });
}

// Jobs

// This maps each user to a rank, which picks the user's colour. The user with the most jobs comes first.
const users = new Map(groupBy(allJobs, (job) => job.user).map(([user], index) => [user, index]));

// Returns the CPU numbers in a list such as "0-3,8".
function parseCpuList(cpuList) {
  return cpuList.split(",").filter(Boolean).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

// Returns the colour for an index. Consecutive indices get very different hues, and red is kept for problems.
const nthColour = (index) => `oklch(${[62, 76, 69][index % 3]}% 0.135 ${55 + ((index * 0.618034 + 0.7) % 1) * 285})`;
// Returns a job's colour, which is by job or by user as the reader has chosen.
const colour = (job) => nthColour($("colour").value === "user" ? users.get(job.user) : job.index);

// Returns a small square of a colour, or the square for "no job data" if no colour is given.
function swatch(background) {
  const element = el(background ? "i.cpu" : "i.cpu.unknown");
  if (background) element.style.background = background;
  return element;
}

// Returns the legend that explains the jobs' colours.
function colourKey() {
  if ($("colour").value !== "user") return ["Each job on a node has a colour of its own. Point at a CPU, or tap it, to see its job."];
  const shown = [...users].slice(0, USERS_SHOWN).map(([user, index]) => el("span", [swatch(nthColour(index)), " ", user]));
  return [...shown, users.size > USERS_SHOWN ? `and ${counted(users.size - USERS_SHOWN, "other user")}` : ""];
}

const jobName = (job) => `${job.id} of ${job.user}`;

// Returns the first few jobs as `describe` words them, and then a count of the rest.
function firstFew(jobs, shown, describe = jobName) {
  return [...jobs.slice(0, shown).map(describe), ...(jobs.length > shown ? [`and ${counted(jobs.length - shown, "other job")}`] : [])];
}

// Returns a phrase that says which CPUs a job borrows, and from whom.
function describeLoan({ node, borrowedFromJobs, borrowedFree, lenders = [] }) {
  const names = firstFew(lenders.map((index) => jobsOf.get(node)[index]), MESSAGES_SHOWN).join(", ");
  const parts = [
    borrowedFromJobs && `${named("CPU", borrowedFromJobs)} from ${lenders.length > 1 ? "jobs" : "job"} ${names}`,
    borrowedFree && `${named("CPU", borrowedFree)}, which no job owns`,
  ];
  return `borrows ${parts.filter(Boolean).join(", and ")}`;
}

// Returns the text of a job's cell "Remark".
function remarks(job) {
  return [job.remark, job.waiting && `waits for ${counted(job.waiting, "CPU")}`, job.borrowed && describeLoan(job)].filter(Boolean).join("; ");
}

// Returns the contents of a job's cells, by column title.
function jobCells(job, withNode) {
  return {
    Job: [swatch(job.cpus && colour(job)), job.id],
    User: job.user,
    ...(withNode && { Node: link(job.node, job.id) }),
    Slot: job.slot,
    "Asked for": counted(job.asked, "CPU"),
    "Runs on": unbroken(named("CPU", job.cpus)),
    Within: unbroken([named("NUMA node", job.numa), named("L3 cache", job.caches)].filter(Boolean).join(", ")),
    Memory: job.memory && `${gibibytes(job.memory)} GiB`,
    Pinning: job.pinning,
    Remark: unbroken(remarks(job)),
  };
}

function jobRow(job, withNode) {
  const cells = Object.entries(jobCells(job, withNode)).map(([title, contents]) => {
    const cell = el("td", contents);
    cell.dataset.title = title;
    return cell;
  });
  return el("tr", cells, { jobs: [job], tabIndex: 0 });
}

function jobTable(jobs, withNodes = false) {
  return el("table.jobs", [row("th", Object.keys(jobCells(jobs[0], withNodes))), jobs.map((job) => jobRow(job, withNodes))]);
}

// One node

// Returns the square for one CPU, with a band in the colour of each job that holds it.
function cpuCell(cpu, holders, borrowers, map) {
  const state = map.reserved.includes(cpu) && !holders.length ? ".reserved" : map.jobs ? "" : ".unknown";
  const marks = `${map.crowded.includes(cpu) ? ".crowded" : ""}${borrowers.length ? ".lent" : ""}`;
  const title = [`CPU ${cpu}`, ...firstFew(holders, NAMES_SHOWN), ...borrowers.map((job) => `lent to ${jobName(job)}`)].join("\n");
  const cell = el(`i.cpu${state}${marks}`, [], { title, jobs: [...holders, ...borrowers] });
  const bands = holders.map((job, index) => `${colour(job)} 0 ${(100 * (index + 1)) / holders.length}%`);
  if (holders.length) cell.style.background = `linear-gradient(${bands})`;
  if (borrowers.length) cell.style.setProperty("--borrower", colour(borrowers[0]));
  return cell;
}

// Returns the element for a box of drawing.py and the boxes within it. `cell` draws one CPU.
function box({ labels, boxes, cores }, cell) {
  return el(labels.length ? "div.box" : "div.box.bare", [
    labels.length && el("small", labels.join(" \u00b7 ")),
    boxes
      ? el("div.boxes", boxes.map((inner) => box(inner, cell)))
      : el("div.cores", cores.map((core) => el("span.core", core.map(cell)))),
  ]);
}

// Returns the settings `confine` and `fill` in words.
const wayToPin = ({ confine, fill }) => ({ cpus: `own CPUs (${fill})`, numa_node: "whole NUMA nodes", l3_cache: "whole L3 caches" })[confine];

// Returns a line with a node's running mode, way to pin, slot CPUs and version.
function whatRuns(node) {
  const { live_mode: mode, slot_cpus: slotCpus, version, map } = node;
  const size = map?.load ? `${map.load[0]} of ${counted(map.load[1], "slot CPU")} in use` : slotCpus && counted(slotCpus, "slot CPU");
  return [mode, (mode ?? "wrapper") === "wrapper" && wayToPin(node), size, version && `corepin\u00a0${version}`].filter(Boolean).join(" \u00b7 ");
}

// Returns a warning that lists what the plan would change on a node, or 0 if it would change nothing. The way to pin is
// compared only if the node's service reports which way it uses.
function whatIsPlanned(node) {
  const way = node.confine && node.planned_pinning && wayToPin(node.planned_pinning);
  const changes = [
    node.mode !== node.live_mode && node.mode,
    way !== wayToPin(node) && way,
    node.planned_slot_cpus !== node.slot_cpus && counted(node.planned_slot_cpus, "slot CPU"),
  ].filter(Boolean);
  return changes.length && el("small.warn", `Planned: ${changes.join(", ")}`);
}

// Returns the promised memory and the size of each NUMA node, in MiB.
function numaMemory({ promised_mb: promised, map }) {
  if (!promised) return [];
  return Object.keys({ ...map.memory_mb, ...promised }).map((id) => ({ id, promised: promised[id] ?? 0, size: map.memory_mb[id] }));
}

const isOvercommitted = ({ promised, size }) => size > 0 && promised > size;

// Returns the warning for a NUMA node whose memory is overcommitted. It uses MiB if both figures would be equal in GiB.
function overcommitment({ id, promised, size }) {
  const amounts = gibibytes(promised) === gibibytes(size) ? `${number(promised)} of its ${number(size)} MiB` : `${gibibytes(promised)} of its ${gibibytes(size)} GiB`;
  return el("p.overcommitted", el("b.warn", `Memory overcommitted: NUMA node ${id} is promised ${amounts}`));
}

// Returns the elements that show how much memory is promised to jobs in each NUMA node.
function promisedMemory(node) {
  const all = numaMemory(node);
  const parts = all.filter((each) => !isOvercommitted(each)).map(({ id, promised, size }) =>
    el("span.range", `${gibibytes(promised)}${size ? ` of ${gibibytes(size)}` : ""} GiB in NUMA node ${id}`),
  );
  return [all.filter(isOvercommitted).map(overcommitment), parts.length && el("small.memory", ["Memory promised: ", joined(parts)])];
}

// Returns a function that gives the jobs on a CPU. `list` names the job's field to use, "cpus" or "borrowed".
function byCpu(jobs, list) {
  const groups = new Map(groupBy(jobs.flatMap((job) => parseCpuList(job[list]).map((cpu) => ({ cpu, job }))), ({ cpu }) => cpu));
  return (cpu) => (groups.get(cpu) ?? []).map(({ job }) => job);
}

// Returns the caption under a drawing, which names the highlighted jobs and their CPUs.
function captionOf(jobs) {
  return firstFew(jobs, MESSAGES_SHOWN, (job) => `${jobName(job)}: ${named("CPU", job.cpus) || job.pinning}`).join("; ");
}

// Makes a node's card highlight jobs by dimming the other CPUs. The jobs in `found` stand out until another job is
// tapped or gets the focus. If `found` is empty, the job under the pointer stands out.
function addSpotlight(element, found) {
  const caption = element.querySelector(".caption");
  const light = (jobs, text = captionOf(jobs)) => {
    for (const cpu of element.querySelectorAll(".core .cpu")) {
      cpu.classList.toggle("dim", jobs.some((job) => job.cpus) && !cpu.jobs.some((job) => jobs.includes(job)));
    }
    caption.replaceChildren(...unbroken(text).flat());
  };
  const point = ({ target }) => {
    if (target.matches(".core .cpu")) light(target.jobs, target.title.replace("\n", ": ").replaceAll("\n", ", "));
    else light(target.closest("tr")?.jobs ?? found);
  };
  element.onclick = point;
  element.addEventListener("focusin", point);
  if (!found.length) Object.assign(element, { onmousemove: point, onmouseleave: () => light([]) });
  light(found);
}

// Returns a node's card. `alone` says that no other card is shown, `lit` has the jobs to highlight, and `isOpen`
// unfolds the table of jobs.
function card(node, alone, lit, isOpen = alone) {
  const { hardware, map } = node;
  const jobs = jobsOf.get(node);
  const found = jobs.filter((job) => lit.includes(job));
  const [holders, borrowers] = [byCpu(jobs, "cpus"), byCpu(jobs, "borrowed")];
  const cell = (cpu) => cpuCell(cpu, holders(cpu), borrowers(cpu), map);
  const table = () => {
    const element = jobTable(jobs);
    for (const each of element.rows) each.classList.toggle("lit", found.includes(each.jobs?.[0]));
    return [element];
  };
  const notable = jobs.filter((job) => job.waiting || job.borrowed);
  const element = el(alone || hardware?.physical_cores > WIDE_CORES ? "article.panel.node.wide" : "article.panel.node", [
    el("header", [
      el("h3", link(node)),
      hardware && el("small", `${counted(hardware.physical_cores, "core")}, ${counted(hardware.logical_cpus, "thread")}`),
      el("div", [el("small", whatRuns(node)), whatIsPlanned(node)]),
    ]),
    map && el("div.drawing", [box(drawings[map.drawing], cell), el("p.caption")]),
    promisedMemory(node),
    node.findings.map(({ kind, message, jobs: ids }) =>
      el("p", [el(`b.${tone(kind)}`, `${kinds[kind].title}:`), " ", unbroken(message), ids.length && ` (${ids.join(", ")})`]),
    ),
    notable.map((job) => el("small", unbroken(`${job.id} ${remarks({ ...job, remark: "" })}`))),
    node.notes.map((note) => el("small", note)),
    node.jobs.unknown && el("small", `${counted(node.jobs.unknown, "job")}, on CPUs that no service reports`),
    jobs.length && folded(counted(jobs.length, "job"), table, isOpen),
  ], { tabIndex: -1, host: node.name });
  if (map) addSpotlight(element, found);
  return element;
}

// The list

let selected = [];
let foundJobs = [];
let unreported = 0;
let hiddenByFilter = {};

// Returns the jobs that match a search text. Each way of matching counts only if the stricter ways find nothing, so a
// search for 4469.1 does not bring 4469.16 along.
function findJobs(text) {
  const ways = [
    (job) => job.id === text || job.user.toLowerCase() === text,
    (job) => job.id.startsWith(`${text}.`),
    (job) => job.id.startsWith(text) || job.user.toLowerCase().includes(text),
  ];
  return ways.map((matches) => allJobs.filter(matches)).find((jobs) => jobs.length) ?? [];
}

// Sets the four variables above from the search text and the filter.
function applySearchAndFilter() {
  const [text, list] = [$("search").value.trim().toLowerCase(), listOf($("show").value)];
  const byName = nodes.filter((node) => node.name.toLowerCase().includes(text) || isCalled(node, text));
  const matching = text ? findJobs(text) : [];
  const passing = new Set(list.jobs.length ? list.jobs : list.nodes.flatMap((node) => jobsOf.get(node)));
  selected = byName.filter((node) => list.nodes.includes(node));
  foundJobs = text ? matching.filter((job) => passing.has(job)) : list.jobs;
  unreported = text ? 0 : list.unreported;
  hiddenByFilter = text ? { job: matching.length - foundJobs.length, node: byName.length - selected.length } : {};
}

// Returns how many node cards and how many job rows are drawn.
const drawnCounts = () => [$("nodes").childElementCount, $("jobs").querySelectorAll("td:first-child").length];

// Draws the list until it has this many cards and rows. `open` names the nodes whose jobs are unfolded.
function drawList({ cards = PAGE, rows = JOBS_PAGE, open }) {
  const added = selected.slice($("nodes").childElementCount, cards);
  $("nodes").append(...added.map((node) => card(node, selected.length === 1, foundJobs, open?.includes(node.name))));
  if (foundJobs.length) $("jobs").replaceChildren(jobTable(foundJobs.slice(0, rows), true));
  describeList();
}

// Draws the next page of the list, and focuses the first thing added. Jobs stand above nodes, so a job comes first.
function drawMore() {
  const [cards, rows] = drawnCounts();
  drawList({ cards: cards + PAGE, rows: rows + JOBS_PAGE });
  ($("jobs").querySelector("table")?.rows[rows + 1] ?? $("nodes").children[cards]).focus();
}

// Updates the count, the notice and the button "Show more" to fit the list that is drawn.
function describeList() {
  const [cards, rows] = drawnCounts();
  const hidden = Object.entries(hiddenByFilter).filter(([, count]) => count).map(([noun, count]) => counted(count, `matching ${noun}`));
  const whole = describeSize({ jobs: foundJobs, nodes: selected, unreported }, $("search").value.trim() ? " and " : " on ");
  const drawn = [rows < foundJobs.length && counted(rows, "job"), cards < selected.length && counted(cards, "node")].filter(Boolean);
  $("count").textContent = drawn.length ? `${whole} (${drawn.join(" and ")} shown)` : whole;
  $("more").hidden = !drawn.length;
  $("jobs").hidden = !rows;
  if (hidden.length) notify(`The filter hides ${hidden.join(" and ")}. `, linkTo({ show: "" }, "Switch it off"));
  else if (unreported) notify(`No service reports ${number(unreported)} of these jobs, so they are only counted, on their nodes below.`);
  else if (cards || rows) notify();
  else notify("No node, user or job matches.");
}

// Shows a notice above the list, or hides the notice if called without contents.
function notify(...contents) {
  $("notice").replaceChildren(...contents);
  $("notice").hidden = !contents.length;
}

// Returns whether a node has this name. Either name may lack the domain.
function isCalled(node, name) {
  const [own, given] = [node.name, name].map((each) => `${each.toLowerCase()}.`);
  return own.startsWith(given) || given.startsWith(own);
}

// Returns the jobs that stand out on a node: those that the link named, or else those of the list.
function litJobs(node, { job, finding }) {
  const ids = job ? [job] : node.findings[finding]?.jobs;
  return ids ? jobsOf.get(node).filter(({ id }) => ids.includes(id)) : foundJobs;
}

// Draws the node that a view names, or all nodes that a name without a domain may mean.
function drawNode(view, { open }) {
  const exact = nodes.filter((node) => node.name === view.node);
  const meant = exact.length ? exact : nodes.filter((node) => isCalled(node, view.node)).slice(0, PAGE);
  $("nodes").append(...meant.map((node) => card(node, true, litJobs(node, view), open?.includes(node.name))));
  $("count").textContent = "";
  $("more").hidden = $("jobs").hidden = true;
  notify(...(meant.length ? [] : [`This report has no node named ${view.node}.`]));
}

// Navigation. Each entry of the browser's history keeps the reader's `place`: how much of the list was
// drawn, and where the window stood. An entry for one node also keeps its `origin`, where "Back to the list" leads.

let shown = null; // This holds the view that is drawn, and its origin.

// Returns an element's distance from the top of the window.
const topOf = (element) => element.getBoundingClientRect().top;
const linksTo = (href) => [...document.links].filter((each) => each.href === href);
// Stores values in the current entry of the browser's history.
const remember = (parts) => history.replaceState({ ...history.state, ...parts }, "");

// Returns the reader's place: what is drawn and unfolded, the link that has the focus, and the scroll position.
function currentPlace(focus = document.activeElement) {
  const [cards, rows] = drawnCounts();
  const open = [...$("nodes").querySelectorAll(".node:has(details[open])")].map((each) => each.host);
  const isLink = focus.matches("a:not(#back)");
  const link = isLink && { href: focus.href, nth: linksTo(focus.href).indexOf(focus), top: topOf(focus), isAbove: !$("browser").contains(focus) };
  return { cards, rows, open, link, top: topOf($("browser")) };
}

// Restores the focus and the scroll position of a place.
function returnTo({ link, top }) {
  const element = link && linksTo(link.href)[link.nth];
  if (element) element.focus({ preventScroll: true });
  scrollBy(0, element ? topOf(element) - link.top : topOf($("browser")) - top);
}

// Returns the view and the place to which "Back to the list" leads from a node. From one node to the next the list
// stays the same, but the reader now comes from the link that was followed last.
function originOf(view, place) {
  if (!shown) return { view };
  if (!shown.view.node) return { view: shown.view, place };
  return place.link?.isAbove ? { ...shown.origin, place: { ...shown.origin.place, link: place.link, top: place.top } } : shown.origin;
}

// The toolbar sticks to the top of the window, so the results are clear of it only at the section's start.
const scrollToResults = () => $("browser").scrollIntoView();
const firstResult = () => $("browser").querySelector("#notice:not([hidden]), #jobs tr:has(td), .node");

// Scrolls to the results, and focuses the first.
function goToResults() {
  scrollToResults();
  firstResult().focus({ preventScroll: true });
}

// Makes the page show what the address says. `left` is the place that the reader leaves.
function showAddress(left = currentPlace()) {
  const view = currentView();
  const { place, origin = view.node && originOf(view, left) } = history.state ?? {};
  shown = { view, origin };
  if (origin) remember({ origin });
  if ($("search").value !== view.search) $("search").value = view.search;
  for (const name of ["show", "colour"]) {
    $(name).value = view[name];
    if ($(name).selectedIndex < 0) $(name).selectedIndex = 0;
  }
  $("colours").replaceChildren(...colourKey());
  $("nodes").replaceChildren();
  $("jobs").replaceChildren();
  $("back").hidden = !view.node;
  applySearchAndFilter();
  if (view.node) drawNode(view, place ?? {});
  else drawList(place ?? {});
  if (place) returnTo(place);
  else if (view.node) goToResults();
  else if (view.search || view.show) revealResults();
}

// Scrolls to the results only if the first one is out of sight.
function revealResults() {
  if (topOf($("browser")) < 0 || firstResult().getBoundingClientRect().bottom > innerHeight) scrollToResults();
}

// Shows a view and adds an entry to the history, as a link does.
function visit(view, link, place) {
  const left = currentPlace(link);
  remember({ place: left });
  history.pushState({ place }, "", address(view));
  showAddress(left);
}

// Changes parts of the view within the current entry of the history, as the toolbar's controls do.
function adjustView(parts, state) {
  history.replaceState(state, "", address({ ...currentView(), ...parts }));
  showAddress();
}

// Returns the options of the filter menu. Filters that pick nothing are left out.
function filterOptions() {
  const present = Object.entries(FILTERS).filter(([show]) => !show || listOf(show).nodes.length);
  return present.map(([value, { title }]) => el("option", title, { value }));
}

$("generated").textContent = generated.replace("T", " ").replace("Z", " UTC");
$("summary").append(...tiles());
$("attention").append(...attentionSections());
$("overview").append(...nodes.map(dot));
$("overview").classList.toggle("few", nodes.length <= FEW_NODES);
$("shapes").append(shapeTable());
$("show").append(...filterOptions());
$("search").oninput = $("show").onchange = () => {
  adjustView({ ...NO_NODE, search: $("search").value, show: $("show").value }, null);
  revealResults();
};
$("colour").onchange = () => adjustView({ colour: $("colour").value }, { ...history.state, place: currentPlace() });
$("more").onclick = drawMore;
// The browser would do nothing for a link to where it is already, and would scroll to the top for one to "#".
document.addEventListener("click", (event) => {
  const target = event.target.closest("a");
  if (!(target?.change || target === $("back")) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (target.change) {
    visit({ ...currentView(), ...NO_NODE, ...target.change }, target);
    goToResults();
  } else visit({ ...shown.origin.view, ...NO_NODE, colour: shown.view.colour }, target, shown.origin.place);
});
// The browser counts an element under the toolbar as visible, so it does not scroll there when that gets the focus.
document.addEventListener("focusin", ({ target }) => {
  const covered = $("toolbar").getBoundingClientRect().bottom - topOf(target);
  if (covered > 0 && target.matches(":is(#notice, #jobs, #nodes) :focus-visible")) scrollBy(0, -covered - 8);
});
// The page learns of Back, Forward or a typed address only once the entry has changed, too late to save its place.
document.addEventListener("scrollend", () => remember({ place: currentPlace() }));
history.scrollRestoration = "manual";
window.onpopstate = () => showAddress();
showAddress();
