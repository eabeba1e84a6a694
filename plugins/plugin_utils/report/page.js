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
const address = (node) => `#${encodeURIComponent(node.name)}`;
const link = (node) => el("a", node.name, { href: address(node) });
const row = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));

// A line may break between the ranges of a CPU list, but not inside one.
const unbroken = (text) =>
  text.split(/(\d+-\d+|,)/).map((part) => (part === "," ? [part, el("wbr")] : /^\d+-\d+$/.test(part) ? el("span.range", part) : part));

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

// Summary

function tiles() {
  const { jobs, placement, nodes_with_findings: troubled } = summary;
  const loads = nodes.map((node) => node.map?.load).filter(Boolean);
  const [held, capacity] = [0, 1].map((index) => sum(loads.map((load) => load[index])));
  const known = jobs.pinned + jobs.unpinned;
  const counts = { split: placement.split, ...jobs };
  const others = ["split", "unpinned", "exempt", "unknown"].filter((state) => counts[state]);
  const tile = (value, label, detail, name = "b") => el("div.panel", [el(name, value), label, el("small", detail)]);
  return [
    tile(
      known ? `${Math.floor((100 * placement.well_placed) / known)}%` : "\u2013",
      "Jobs well placed",
      [`${number(placement.well_placed)} of ${number(known)}`, ...others.map((state) => `${number(counts[state])} ${state}`)].join(", "),
    ),
    tile(number(placement.waiting), "Jobs waiting for a CPU", `${counted(placement.lent_cpus, "CPU")} lent to ${counted(placement.borrowing, "job")}`),
    tile(number(troubled), "Nodes need attention", `of ${number(summary.nodes)}; ${number(summary.nodes_with_drift)} not known to match the plan`, troubled ? "b.bad" : "b.good"),
    tile(number(summary.physical_cores), "Cores", `${counted(summary.sockets, "socket")}, ${counted(summary.logical_cpus, "thread")}`),
    tile(number(summary.slot_cpus), "Slot CPUs", capacity ? `${Math.round((100 * held) / capacity)}% held, where jobs are pinned` : ""),
  ];
}

function attention() {
  const all = nodes.flatMap((node) => node.findings.map((finding) => ({ ...finding, node })));
  const sections = Object.entries(kinds).flatMap(([kind, { title, advice }]) => {
    const found = all.filter((finding) => finding.kind === kind);
    if (!found.length) return [];
    const messages = groupBy(found, (finding) => finding.message);
    const rest = messages.slice(MESSAGES_SHOWN);
    return el("div.kind", [
      el(`h3.${tone(kind)}`, [title, " ", el("small", number(new Set(found.map(({ node }) => node)).size))]),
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
  const links = (some) => some.flatMap(({ node }) => [", ", link(node)]).slice(1);
  const rest = found.slice(NAMES_SHOWN);
  const more = rest.length && el("a", ` and ${number(rest.length)} more`, { href: "#" });
  if (more) {
    more.onclick = (event) => {
      event.preventDefault();
      more.replaceWith(", ", ...links(rest));
    };
  }
  return el("p", [links(found.slice(0, NAMES_SHOWN)), more, " \u2013 ", unbroken(message)]);
}

function dot(node) {
  const load = node.map?.load;
  const state = node.findings.length ? ".attention" : load ? "" : ".unknown";
  const title = [node.name, ...new Set(node.findings.map(({ kind }) => kinds[kind].title))].join("\n");
  const element = el(`a.dot${state}`, [], { href: address(node), title, tabIndex: -1 });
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

const jobsOf = new Map(
  nodes.map((node) => [
    node,
    (node.map?.jobs ?? []).map(([id, user, slot, asked, cpus, numa, heldBy, remark, waiting, borrowed], index) => ({
      node, id, user, slot, asked, cpus, numa, heldBy, remark, waiting, borrowed, index,
    })),
  ]),
);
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

function jobTable(jobs, withNodes = false) {
  const rows = jobs.map((job) => {
    const where = withNodes ? [link(job.node)] : [];
    const held = [number(job.asked), unbroken(job.cpus), unbroken(job.numa), job.heldBy, unbroken(remarks(job))];
    return Object.assign(row("td", [[swatch(job.cpus && colour(job)), job.id], job.user, ...where, job.slot, ...held]), { jobs: [job] });
  });
  const titles = ["Job", "User", ...(withNodes ? ["Node"] : []), "Slot", "Asked", "CPUs", "NUMA", "Held by", "Remark"];
  return el("table", [row("th", titles), rows]);
}

// One node

function cpuCell(cpu, jobs, map) {
  const state = map.reserved.includes(cpu) && !jobs.length ? ".reserved" : map.jobs ? "" : ".unknown";
  const title = [`CPU ${cpu}`, ...jobs.map((job) => `${job.id} of ${job.user}`)].join("\n");
  const cell = el(`i.cpu${state}${map.crowded.includes(cpu) ? ".crowded" : ""}`, [], { title, jobs });
  const bands = jobs.map((job, index) => `${colour(job)} 0 ${(100 * (index + 1)) / jobs.length}%`);
  if (jobs.length) cell.style.background = `linear-gradient(${bands})`;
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
  return [mode, size, planned !== now && `${planned} planned`, version && `corepin ${version}`].filter(Boolean).join(" \u00b7 ");
}

function card(node, alone) {
  const { hardware, map } = node;
  const jobs = jobsOf.get(node);
  const holdings = jobs.flatMap((job) => expand(job.cpus).map((cpu) => ({ cpu, job })));
  const holders = new Map(groupBy(holdings, ({ cpu }) => cpu));
  const cell = (cpu) => cpuCell(cpu, (holders.get(cpu) ?? []).map(({ job }) => job), map);
  const drawing = map && box(drawings[map.drawing], cell);
  const caption = el("p.caption");
  const notable = jobs.filter((job) => job.waiting || job.borrowed);
  const element = el(alone || hardware?.physical_cores > WIDE_CORES ? "article.panel.node.wide" : "article.panel.node", [
    el("header", [
      el("h3", link(node)),
      hardware && el("small", `${counted(hardware.physical_cores, "core")}, ${counted(hardware.logical_cpus, "thread")}`),
      el("small", sizing(node)),
    ]),
    drawing,
    drawing && caption,
    node.findings.map(({ kind, message, jobs: ids }) =>
      el("p", [el(`b.${tone(kind)}`, `${kinds[kind].title}:`), " ", unbroken(message), ids.length && ` (${ids.join(", ")})`]),
    ),
    notable.map((job) => el("small", unbroken(`${job.id} ${remarks({ ...job, remark: "" })}`))),
    node.notes.map((note) => el("small", note)),
    node.jobs.unknown && el("small", `${counted(node.jobs.unknown, "job")}, on CPUs that no service reports`),
    jobs.length && folded(counted(jobs.length, "job"), () => [jobTable(jobs)], alone),
  ], { tabIndex: -1 });

  // The job under the pointer stands out, and otherwise those that the search has found.
  const found = jobs.filter((job) => foundJobs.includes(job));
  const spotlight = (chosen) => {
    const lit = chosen?.length ? chosen : found;
    for (const cpu of drawing?.querySelectorAll(".cpu") ?? []) {
      cpu.classList.toggle("dim", lit.length > 0 && !cpu.jobs.some((job) => lit.includes(job)));
    }
  };
  element.onmouseover = element.onclick = ({ target }) => {
    spotlight((target.closest("tr") ?? target).jobs);
    if (target.matches(".core .cpu")) caption.textContent = target.title.replace("\n", ": ").replaceAll("\n", ", ");
  };
  element.onmouseleave = () => spotlight();
  spotlight();
  return element;
}

// The list, and going to one node and back

const query = () => $("search").value.trim().toLowerCase();
let selected = [];
let foundJobs = [];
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

function drawList() {
  const [text, show] = [query(), $("show").value];
  const isShown = (node) => !show || node.findings.some(({ kind }) => show === "any" || show === kind);
  selected = nodes.filter((node) => isShown(node) && node.name.toLowerCase().includes(text));
  foundJobs = text ? findJobs(text).filter((job) => isShown(job.node)) : [];
  $("nodes").replaceChildren();
  $("jobs").replaceChildren();
  drawMore();
}

function drawMore() {
  const [cards, rows] = [$("nodes").childElementCount, $("jobs").querySelectorAll("td:first-child").length];
  $("nodes").append(...selected.slice(cards, cards + PAGE).map((node) => card(node, selected.length === 1)));
  if (foundJobs.length) $("jobs").replaceChildren(jobTable(foundJobs.slice(0, rows + JOBS_PAGE), true));
  describeList();
}

function describeList() {
  const [cards, rows] = [$("nodes").childElementCount, $("jobs").querySelectorAll("td:first-child").length];
  const parts = [rows && `${number(rows)} of ${counted(foundJobs.length, "job")}`, cards && `${number(cards)} of ${counted(selected.length, "node")}`];
  $("count").textContent = parts.filter(Boolean).join(", ");
  $("more").hidden = cards === selected.length && rows === foundJobs.length;
  $("jobs").hidden = !rows;
  $("back").hidden = true;
  notify(cards || rows ? "" : "No node, user or job matches.");
}

function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: !text });
}

function showNode() {
  place ??= { cards: [...$("nodes").children], link: lastLink, top: lastLink?.getBoundingClientRect().top, scrollY };
  const node = nodes.find((each) => address(each) === location.hash);
  $("nodes").replaceChildren(...(node ? [card(node, true)] : []));
  $("count").textContent = "";
  $("more").hidden = $("jobs").hidden = true;
  $("back").hidden = false;
  notify(node ? "" : `This report has no node named ${new URLSearchParams(`name=${location.hash.slice(1)}`).get("name")}.`);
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
const follow = () => (location.hash.length > 1 ? showNode() : showList());

function search() {
  history.replaceState(null, "", "#");
  place = null;
  drawList();
  if ($("browser").getBoundingClientRect().top < 0) scrollToResults();
}

function recolour() {
  $("colours").replaceChildren(...colourKey());
  const drawn = (place?.cards ?? $("nodes").children).length;
  drawList();
  while ($("nodes").childElementCount < Math.min(drawn, selected.length)) drawMore();
  if (place) place.cards = [...$("nodes").children];
  if (location.hash.length > 1) showNode();
}

function choices() {
  const present = Object.keys(kinds).filter((kind) => nodes.some((node) => node.findings.some((each) => each.kind === kind)));
  const all = [["", "All nodes"], ["any", "Need attention"], ...present.map((kind) => [kind, kinds[kind].title])];
  return all.map(([value, label]) => el("option", label, { value }));
}

$("generated").textContent = generated.replace("T", " ").replace("Z", " UTC");
$("summary").append(...tiles());
$("attention").append(...attention());
$("overview").append(...nodes.map(dot));
$("overview").classList.toggle("few", nodes.length <= FEW_NODES);
$("shapes").append(shapes());
$("show").append(...choices());
$("search").oninput = $("show").onchange = search;
$("colour").onchange = recolour;
$("more").onclick = drawMore;
// The browser would do nothing for a link to where it is already, and would scroll to the top for one to "#".
document.addEventListener("click", (event) => {
  const target = event.target.closest("a[href^='#']");
  if (!target || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!place) lastLink = target;
  if (target.hash !== location.hash) history.pushState(null, "", target.hash || "#");
  follow();
});
history.scrollRestoration = "manual";
window.onhashchange = follow;
recolour();
