// Draws the report from its data. Text enters the page only as text nodes and properties, never as markup.
"use strict";

const PAGE = 48; // nodes drawn at a time
const JOBS_PAGE = 200;
const USERS_SHOWN = 24;
const MESSAGES_SHOWN = 3;
const NAMES_SHOWN = 6;
const FEW_NODES = 200;
const WIDE_CORES = 128;
const MILD = ["drift", "restart_owed", "unpinned", "split", "stopped"];
// What the list can be narrowed to, besides the kinds of finding.
const FILTERS = {
  waiting: "Jobs waiting for a CPU",
  borrowing: "Jobs that borrow CPUs",
  well_placed: "Well-placed jobs",
  exempt: "Exempt jobs",
  unmeasured: "Not measured",
};
const NO_VIEW = { node: "", job: "", search: "", show: "", colour: "id" };

const $ = (id) => document.getElementById(id);
const { generated, summary, kinds, nodes, drawings } = JSON.parse($("data").textContent);

// Building blocks

function el(name, children = [], properties = {}) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...[children].flat(Infinity).filter(Boolean));
  return element;
}

const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((a, b) => a + b, 0);
const tone = (kind) => (MILD.includes(kind) ? "warn" : "bad");
const gibibytes = (mebibytes) => number(Math.round(mebibytes / 102.4) / 10);
const joined = (parts, between = ", ") => parts.filter(Boolean).flatMap((part) => [between, part]).slice(1);
const row = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));

// A line may break between the ranges of a CPU list, but not inside a range or a number.
const unbroken = (text) =>
  text.split(/(\d+(?:-\d+)?|,)/).map((part) => (part === "," ? [part, el("wbr")] : /^\d/.test(part) ? el("span.range", part) : part));

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

// Its contents are made when it is first opened.
function folded(label, contents, open = false) {
  const details = el("details", el("summary", label), { open });
  details.addEventListener("toggle", () => details.append(...contents()), { once: true });
  return details;
}

// A view is all that the address holds, as in #node7?search=alice.

function address({ node = "", ...rest }) {
  const options = String(new URLSearchParams(Object.entries(rest).filter(([name, value]) => value !== NO_VIEW[name])));
  return `#${encodeURIComponent(node)}${options && `?${options}`}`;
}

function currentView() {
  const [, name, options] = location.hash.match(/^#?([^?]*)(.*)/);
  const node = new URLSearchParams(`node=${name}`).get("node").trim();
  return { ...NO_VIEW, ...Object.fromEntries(new URLSearchParams(options)), node };
}

// A click keeps the parts of the view that `change` does not name.
const linkTo = (change, text, name = "a") => el(name, text, { href: address(change), change });
const link = (node, job = "") => linkTo({ node: node.name, job }, node.name);
const filterLink = (show, text) => linkTo({ search: "", show }, text);

// Summary

const tile = (value, label, details, name = "b") => el("div.panel", [el(name, value), label, el("small", joined(details, "; "))]);
const marked = (...marks) => allJobs.filter((job) => marks.every((mark) => job.marks.includes(mark))).length;
const unserved = nodes.filter((node) => !node.map?.jobs);

function notMeasured(jobs, where = unserved) {
  const what = [jobs && counted(jobs, "job"), where.length && counted(where.length, "node")].filter(Boolean).join(" on ");
  return what && filterLink("unmeasured", `${what} not measured`);
}

function placementTile() {
  const { jobs, placement } = summary;
  const known = jobs.pinned + jobs.unpinned;
  const both = marked("split", "overlap");
  const parts = [
    ["split", placement.split - both, "split"],
    ["overlap", placement.overlap - both, "overlapping"],
    ["overlap", both, "split and overlapping"],
    ["unpinned", jobs.unpinned, "unpinned"],
  ].map(([show, count, what]) => count && filterLink(show, `${number(count)}\u00a0${what}`));
  const share = known && filterLink("well_placed", `${Math.floor((100 * placement.well_placed) / known)}%`);
  return tile(share || (unserved.length ? "Not measured" : "No jobs"), "Jobs well placed", [
    known && joined([`${number(placement.well_placed)} of ${number(known)}`, ...parts]),
    jobs.exempt && filterLink("exempt", `${number(jobs.exempt)} more exempt`),
    notMeasured(jobs.unknown),
  ]);
}

function waitingTile() {
  const { measured, waiting, borrowing, lent_cpus: lent } = summary.placement;
  const where = nodes.filter((node) => passes("unmeasured", node));
  const figure = waiting ? filterLink("waiting", number(waiting)) : measured || !where.length ? "0" : "Not measured";
  return tile(figure, "Jobs waiting for a CPU", [
    borrowing && filterLink("borrowing", `${counted(lent, "CPU")} lent to ${counted(borrowing, "job")}`),
    notMeasured(summary.jobs.unknown + allJobs.length - measured, where),
  ]);
}

function tiles() {
  const troubled = summary.nodes_with_findings;
  const loads = nodes.map((node) => node.map?.load).filter(Boolean);
  const [held, capacity] = [0, 1].map((index) => sum(loads.map((load) => load[index])));
  return [
    placementTile(),
    waitingTile(),
    tile(troubled ? filterLink("any", number(troubled)) : "0", "Nodes need attention", [`of ${number(summary.nodes)}`, `${number(summary.nodes_with_drift)} not known to match the plan`], troubled ? "b.bad" : "b.good"),
    tile(number(summary.physical_cores), "Cores", [`${counted(summary.sockets, "socket")}, ${counted(summary.logical_cpus, "thread")}`]),
    tile(number(summary.slot_cpus), "Slot CPUs", [capacity && `${Math.round((100 * held) / capacity)}% held, where jobs are pinned`]),
  ];
}

function attention() {
  const all = nodes.flatMap((node) => node.findings.map((finding) => ({ ...finding, node })));
  const sections = Object.entries(kinds).flatMap(([kind, { title, advice }]) => {
    const found = all.filter((finding) => finding.kind === kind);
    if (!found.length) return [];
    const messages = groupBy(found, (finding) => finding.message);
    const rest = messages.slice(MESSAGES_SHOWN);
    const jobs = sum(found.map((finding) => finding.jobs.length));
    const extent = `${jobs ? `${counted(jobs, "job")} on ` : ""}${counted(new Set(found.map(({ node }) => node)).size, "node")}`;
    return el("div.kind", [
      el(`h3.${tone(kind)}`, [title, " ", el("small", filterLink(kind, extent))]),
      el("div", [
        messages.slice(0, MESSAGES_SHOWN).map(messageLine),
        rest.length && folded(`${number(rest.length)} more`, () => rest.map(messageLine)),
        el("small", advice),
      ]),
    ]);
  });
  return sections.length ? sections : [el("p.good", "Nothing. Every node matches its plan.")];
}

function messageLine([message, found]) {
  const links = (some) => joined(some.map(({ node }) => link(node)));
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

function dot(node) {
  const load = node.map?.load;
  const state = node.findings.length ? ".attention" : load ? "" : ".unknown";
  const title = [node.name, ...new Set(node.findings.map(({ kind }) => kinds[kind].title))].join("\n");
  const element = Object.assign(linkTo({ node: node.name }, [], `a.dot${state}`), { title, tabIndex: -1 });
  if (load?.[1]) element.style.setProperty("--load", `${Math.min(100, (100 * load[0]) / load[1])}%`);
  return element;
}

function shapes() {
  const rows = groupBy(nodes.filter((node) => node.hardware), (node) => node.hardware.shape).map(([, alike]) => {
    const { sockets, numa_nodes, physical_cores, logical_cpus } = alike[0].hardware;
    const modes = [...new Set(alike.map((node) => node.mode).filter(Boolean))].join(", ");
    return row("td", [...[alike.length, sockets, numa_nodes, physical_cores, logical_cpus].map(number), modes]);
  });
  return el("table", [row("th", ["Nodes", "Sockets", "NUMA", "Cores", "Threads", "Planned mode"]), rows], { hidden: !rows.length });
}

// Jobs

const NO_JOB = { id: "", user: "", slot: "", asked: 0, cpus: "", numa: "", borrowed: "" };
const jobsOf = new Map(nodes.map((node) => [node, (node.map?.jobs ?? []).map((job, index) => ({ ...NO_JOB, ...job, node, index }))]));
const allJobs = [...jobsOf.values()].flat();
const users = new Map(groupBy(allJobs, (job) => job.user).map(([user], index) => [user, index])); // the busiest first

function expand(cpuList) {
  return cpuList.split(",").filter(Boolean).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

// Neighbours in the sequence lie far apart in hue. Red is kept for trouble.
const nthColour = (index) => `oklch(${[62, 76, 69][index % 3]}% 0.135 ${55 + ((index * 0.618034 + 0.7) % 1) * 285})`;
const colour = (job) => nthColour($("colour").value === "user" ? users.get(job.user) : job.index);

function swatch(background) {
  const element = el(background ? "i.cpu" : "i.cpu.unknown");
  if (background) element.style.background = background;
  return element;
}

function colourKey() {
  if ($("colour").value !== "user") return ["Each job on a node has a colour of its own. Point at a CPU, or tap it, to see its job."];
  const shown = [...users].slice(0, USERS_SHOWN).map(([user, index]) => el("span", [swatch(nthColour(index)), " ", user]));
  return [...shown, users.size > USERS_SHOWN ? `and ${counted(users.size - USERS_SHOWN, "other user")}` : ""];
}

function remarks({ remark, waiting, borrowed }) {
  return [remark, waiting && `waits for ${counted(waiting, "CPU")}`, borrowed && `borrows ${borrowed}`].filter(Boolean).join("; ");
}

const jobName = (job) => `${job.id} of ${job.user}`;

function jobCells(job, withNode) {
  return {
    Job: [swatch(job.cpus && colour(job)), job.id],
    User: job.user,
    ...(withNode && { Node: link(job.node, job.id) }),
    Slot: job.slot,
    Asked: number(job.asked),
    CPUs: unbroken(job.cpus),
    NUMA: unbroken(job.caches ? `${job.numa} (L3 ${job.caches})` : job.numa),
    Memory: job.memory && `${gibibytes(job.memory)} GiB`,
    "Held by": job.heldBy,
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

function cpuCell(cpu, holders, borrowers, map) {
  const state = map.reserved.includes(cpu) && !holders.length ? ".reserved" : map.jobs ? "" : ".unknown";
  const marks = `${map.crowded.includes(cpu) ? ".crowded" : ""}${borrowers.length ? ".lent" : ""}`;
  const others = holders.length - NAMES_SHOWN;
  const names = [...holders.slice(0, NAMES_SHOWN).map(jobName), others > 0 && `and ${counted(others, "other job")}`];
  const title = [`CPU ${cpu}`, ...names, ...borrowers.map((job) => `lent to ${jobName(job)}`)].filter(Boolean).join("\n");
  const cell = el(`i.cpu${state}${marks}`, [], { title, jobs: [...holders, ...borrowers] });
  const bands = holders.map((job, index) => `${colour(job)} 0 ${(100 * (index + 1)) / holders.length}%`);
  if (holders.length) cell.style.background = `linear-gradient(${bands})`;
  if (borrowers.length) cell.style.setProperty("--borrower", colour(borrowers[0]));
  return cell;
}

function box({ labels, boxes, cores }, cell) {
  return el(labels.length ? "div.box" : "div.box.bare", [
    labels.length && el("small", labels.join(" \u00b7 ")),
    boxes
      ? el("div.boxes", boxes.map((inner) => box(inner, cell)))
      : el("div.cores", cores.map((core) => el("span.core", core.map(cell)))),
  ]);
}

function sizing(node) {
  const { mode, slot_cpus: now, planned_slot_cpus: planned, version, map } = node;
  const size = map?.load ? `${map.load[0]} of ${counted(map.load[1], "slot CPU")} held` : now && counted(now, "slot CPU");
  const way = { cpus: `own CPUs (${node.fill})`, numa_node: "whole NUMA nodes", l3_cache: "whole L3 caches" }[node.confine];
  return [mode, way, size, planned !== now && `${planned} planned`, version && `corepin ${version}`].filter(Boolean).join(" \u00b7 ");
}

function promisedMemory({ promised_mb: promised, map }) {
  const parts = Object.entries({ ...map.memory_mb, ...promised }).map(([id]) => {
    const size = map.memory_mb[id];
    return `${gibibytes(promised[id] ?? 0)}${size ? ` of ${gibibytes(size)}` : ""} GiB in NUMA ${id}`;
  });
  return parts.length && el("small.memory", `Memory promised: ${parts.join(", ")}`);
}

function byCpu(jobs, list) {
  const groups = new Map(groupBy(jobs.flatMap((job) => expand(job[list]).map((cpu) => ({ cpu, job }))), ({ cpu }) => cpu));
  return (cpu) => (groups.get(cpu) ?? []).map(({ job }) => job);
}

function captionOf(jobs) {
  const named = jobs.slice(0, MESSAGES_SHOWN).map((job) => `${jobName(job)}: ${job.cpus ? `CPUs ${job.cpus}` : job.heldBy}`);
  return [...named, jobs.length > MESSAGES_SHOWN && `and ${counted(jobs.length - MESSAGES_SHOWN, "other job")}`].filter(Boolean).join("; ");
}

// The jobs in `found` stand out until another is tapped or gets the focus. Without any, the one under the pointer does.
function addSpotlight(element, found) {
  const caption = element.querySelector(".caption");
  const light = (jobs, text = captionOf(jobs)) => {
    for (const cpu of element.querySelectorAll(".core .cpu")) {
      cpu.classList.toggle("dim", jobs.length > 0 && !cpu.jobs.some((job) => jobs.includes(job)));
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

function card(node, alone, jobId = "") {
  const { hardware, map } = node;
  const jobs = jobsOf.get(node);
  const found = jobs.filter((job) => (jobId ? job.id === jobId : foundJobs.includes(job)));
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
      el("small", sizing(node)),
    ]),
    map && el("div.drawing", [box(drawings[map.drawing], cell), el("p.caption")]),
    node.promised_mb && promisedMemory(node),
    node.findings.map(({ kind, message, jobs: ids }) =>
      el("p", [el(`b.${tone(kind)}`, `${kinds[kind].title}:`), " ", unbroken(message), ids.length && ` (${ids.join(", ")})`]),
    ),
    notable.map((job) => el("small", unbroken(`${job.id} ${remarks({ ...job, remark: "" })}`))),
    node.notes.map((note) => el("small", note)),
    node.jobs.unknown && el("small", `${counted(node.jobs.unknown, "job")}, on CPUs that no service reports`),
    jobs.length && folded(counted(jobs.length, "job"), table, alone),
  ], { tabIndex: -1 });
  if (map) addSpotlight(element, found);
  return element;
}

// The list, and going to one node and back

let listed = null; // the address of the list that is drawn
let selected = [];
let foundJobs = [];
let hiddenByFilter = {};
let place = null; // in the list, while one node is shown
let lastLink = null;

// Each way of matching counts only if the stricter ones find nothing, so 4469.1 does not bring 4469.16 along.
function findJobs(text) {
  const ways = [
    (job) => job.id === text || job.user.toLowerCase() === text,
    (job) => job.id.startsWith(`${text}.`),
    (job) => job.id.startsWith(text) || job.user.toLowerCase().includes(text),
  ];
  return ways.map((matches) => allJobs.filter(matches)).find((jobs) => jobs.length) ?? [];
}

const hasMark = (show, job) => (show === "unmeasured" ? !job.marks.includes("measured") : job.marks.includes(show));

function passes(show, node) {
  if (!show || (show === "unmeasured" && !node.map?.jobs)) return true;
  return node.findings.some(({ kind }) => show === "any" || show === kind) || jobsOf.get(node).some((job) => hasMark(show, job));
}

function drawList() {
  const [text, show] = [$("search").value.trim().toLowerCase(), $("show").value];
  const named = nodes.filter((node) => node.name.toLowerCase().includes(text) || isCalled(node, text));
  const matching = text ? findJobs(text) : [];
  const withMark = allJobs.filter((job) => hasMark(show, job));
  selected = named.filter((node) => passes(show, node));
  foundJobs = text ? matching.filter((job) => (withMark.length ? hasMark(show, job) : passes(show, job.node))) : withMark;
  hiddenByFilter = text ? { job: matching.length - foundJobs.length, node: named.length - selected.length } : {};
  $("nodes").replaceChildren();
  $("jobs").replaceChildren();
  drawMore();
}

const drawnCounts = () => [$("nodes").childElementCount, $("jobs").querySelectorAll("td:first-child").length];

// Returns the first thing that it adds. Jobs stand above nodes, and so come first.
function drawMore() {
  const [cards, rows] = drawnCounts();
  const added = selected.slice(cards, cards + PAGE).map((node) => card(node, selected.length === 1));
  $("nodes").append(...added);
  if (foundJobs.length > rows) $("jobs").replaceChildren(jobTable(foundJobs.slice(0, rows + JOBS_PAGE), true));
  describeList();
  return $("jobs").querySelector("table")?.rows[rows + 1] ?? added[0];
}

function describeList() {
  const [cards, rows] = drawnCounts();
  const hidden = Object.entries(hiddenByFilter).filter(([, count]) => count).map(([noun, count]) => counted(count, `matching ${noun}`));
  const parts = [rows && `${number(rows)} of ${counted(foundJobs.length, "job")}`, cards && `${number(cards)} of ${counted(selected.length, "node")}`];
  $("count").textContent = parts.filter(Boolean).join(", ");
  $("more").hidden = cards === selected.length && rows === foundJobs.length;
  $("jobs").hidden = !rows;
  $("back").hidden = true;
  if (hidden.length) notify(`The filter hides ${hidden.join(" and ")}. `, linkTo({ show: "" }, "Switch it off"));
  else if (cards || rows) notify();
  else notify("No node, user or job matches.");
}

function notify(...contents) {
  $("notice").replaceChildren(...contents);
  $("notice").hidden = !contents.length;
}

// Either name may lack the domain.
function isCalled(node, name) {
  const [own, given] = [node.name, name].map((each) => `${each.toLowerCase()}.`);
  return own.startsWith(given) || given.startsWith(own);
}

function showNode({ node: name, job }) {
  place ??= { cards: [...$("nodes").children], link: lastLink, top: lastLink?.getBoundingClientRect().top, scrollY };
  const exact = nodes.filter((node) => node.name === name);
  const meant = exact.length ? exact : nodes.filter((node) => isCalled(node, name)).slice(0, PAGE);
  $("nodes").replaceChildren(...meant.map((node) => card(node, true, job)));
  $("count").textContent = "";
  $("more").hidden = $("jobs").hidden = true;
  $("back").hidden = false;
  notify(...(meant.length ? [] : [`This report has no node named ${name}.`]));
  scrollToResults();
  ($("nodes").firstChild ?? $("notice")).focus({ preventScroll: true });
}

function showList() {
  if (!place) return;
  $("nodes").replaceChildren(...place.cards);
  describeList();
  scrollTo(0, place.scrollY);
  if (place.link?.isConnected) {
    scrollBy(0, place.link.getBoundingClientRect().top - place.top);
    place.link.focus({ preventScroll: true });
  }
  place = lastLink = null;
}

// The toolbar sticks to the top of the window, so the results are clear of it only at the section's start.
const scrollToResults = () => $("browser").scrollIntoView();
const firstResult = () => $("browser").querySelector("#notice:not([hidden]), #jobs tr:has(td), .node");

// Makes the page show what the address says.
function follow() {
  const view = currentView();
  if ($("search").value !== view.search) $("search").value = view.search;
  for (const name of ["show", "colour"]) {
    $(name).value = view[name];
    if ($(name).selectedIndex < 0) $(name).selectedIndex = 0;
  }
  const list = address({ search: view.search, show: view.show });
  if (list !== listed || view.colour !== $("colours").dataset.by) {
    const cards = list === listed ? (place?.cards ?? $("nodes").children).length : 0;
    $("colours").replaceChildren(...colourKey());
    $("colours").dataset.by = view.colour;
    drawList();
    while ($("nodes").childElementCount < cards && $("nodes").childElementCount < selected.length) drawMore();
    place = place && list === listed ? { ...place, cards: [...$("nodes").children] } : null;
    if (list !== listed && (listed || list !== "#")) revealResults();
    listed = list;
  }
  if (view.node) showNode(view);
  else showList();
}

function revealResults() {
  if ($("browser").getBoundingClientRect().top < 0 || firstResult().getBoundingClientRect().bottom > innerHeight) scrollToResults();
}

function change(parts, record = "replaceState") {
  const next = address({ ...currentView(), ...parts });
  if (next !== (location.hash || "#")) history[record](null, "", next);
  follow();
}

function choices() {
  const titles = { any: "Need attention", ...Object.fromEntries(Object.entries(kinds).map(([kind, { title }]) => [kind, title])), ...FILTERS };
  const present = Object.entries(titles).filter(([show]) => nodes.some((node) => passes(show, node)));
  return [["", "All nodes"], ...present].map(([value, label]) => el("option", label, { value }));
}

$("generated").textContent = generated.replace("T", " ").replace("Z", " UTC");
$("summary").append(...tiles());
$("attention").append(...attention());
$("overview").append(...nodes.map(dot));
$("overview").classList.toggle("few", nodes.length <= FEW_NODES);
$("shapes").append(shapes());
$("show").append(...choices());
$("search").oninput = $("show").onchange = () => change({ node: "", job: "", search: $("search").value, show: $("show").value });
$("colour").onchange = () => change({ colour: $("colour").value });
$("back").change = {};
$("more").onclick = () => drawMore().focus();
// The browser would do nothing for a link to where it is already, and would scroll to the top for one to "#".
document.addEventListener("click", (event) => {
  const target = event.target.closest("a");
  if (!target?.change || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!place) lastLink = target;
  change({ node: "", job: "", ...target.change }, "pushState");
  if ("show" in target.change) {
    scrollToResults();
    firstResult().focus({ preventScroll: true });
  }
});
// The browser takes what lies under the toolbar for visible.
document.addEventListener("focusin", ({ target }) => {
  const covered = $("toolbar").getBoundingClientRect().bottom - target.getBoundingClientRect().top;
  if (covered > 0 && target.matches(":is(#notice, #jobs, #nodes) :focus-visible")) scrollBy(0, -covered - 8);
});
history.scrollRestoration = "manual";
window.onhashchange = follow;
follow();
