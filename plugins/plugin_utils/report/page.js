// Draws the report from its data. Text enters the page only as text nodes and properties, never as markup.
"use strict";

const PAGE = 48; // nodes drawn at a time
const MESSAGES_SHOWN = 3;
const NAMES_SHOWN = 6;
const FEW_NODES = 200;
const WIDE_CORES = 128;
const MILD = ["drift", "restart_owed", "unpinned", "stopped"];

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
  const { jobs, nodes_with_findings: troubled } = summary;
  const loads = nodes.map((node) => node.map?.load).filter(Boolean);
  const [held, capacity] = [0, 1].map((index) => sum(loads.map((load) => load[index])));
  const others = ["unpinned", "exempt", "unknown"].filter((state) => jobs[state]);
  const tile = (value, label, detail, name = "b") => el("div.panel", [el(name, number(value)), label, el("small", detail)]);
  return [
    tile(summary.nodes, "Nodes", `${number(summary.nodes - troubled)} in order`),
    tile(troubled, "Need attention", `${number(summary.nodes_with_drift)} not known to match the plan`, troubled ? "b.bad" : "b.good"),
    tile(summary.physical_cores, "Cores", `${counted(summary.sockets, "socket")}, ${counted(summary.logical_cpus, "thread")}`),
    tile(summary.slot_cpus, "Slot CPUs", capacity ? `${Math.round((100 * held) / capacity)}% held, where jobs are pinned` : ""),
    tile(jobs.pinned, "Pinned jobs", others.map((state) => `${number(jobs[state])} ${state}`).join(", ")),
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
  return el("p", [links(found.slice(0, NAMES_SHOWN)), more, " \u2013 ", message]);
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

// One node

function jobsOf(node) {
  return (node.map?.jobs ?? []).map(([id, user, slot, asked, cpus, numa, heldBy, reason], index) => ({
    id, user, slot, asked, cpus, numa, heldBy, reason, index,
  }));
}

function expand(cpuList) {
  return cpuList.split(",").filter(Boolean).flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

const users = new Map(); // a user keeps one colour on all nodes

// Neighbours in the sequence lie far apart in hue. Red is kept for trouble.
function colour(job) {
  if (!users.has(job.user)) users.set(job.user, users.size);
  const index = $("colour").value === "user" ? users.get(job.user) : job.index;
  return `oklch(${[62, 76, 69][index % 3]}% 0.135 ${55 + ((index * 0.618034 + 0.7) % 1) * 285})`;
}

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

function jobTable(jobs) {
  const rows = jobs.map((job) => {
    const swatch = el(job.cpus ? "i.cpu" : "i.cpu.unknown");
    if (job.cpus) swatch.style.background = colour(job);
    const cells = [[swatch, job.id], job.user, job.slot, number(job.asked), job.cpus, job.numa, job.heldBy, job.reason];
    return Object.assign(row("td", cells), { jobs: [job] });
  });
  return el("table", [row("th", ["Job", "User", "Slot", "Asked", "CPUs", "NUMA", "Held by", "Remark"]), rows]);
}

function sizing(node) {
  const { mode, slot_cpus: now, planned_slot_cpus: planned, version, map } = node;
  const size = map?.load ? `${map.load[0]} of ${counted(map.load[1], "slot CPU")} held` : now && counted(now, "slot CPU");
  return [mode, size, planned !== now && `${planned} planned`, version && `corepin ${version}`].filter(Boolean).join(" \u00b7 ");
}

function card(node, alone) {
  const { hardware, map } = node;
  const jobs = jobsOf(node);
  const holdings = jobs.flatMap((job) => expand(job.cpus).map((cpu) => ({ cpu, job })));
  const holders = new Map(groupBy(holdings, ({ cpu }) => cpu));
  const cell = (cpu) => cpuCell(cpu, (holders.get(cpu) ?? []).map(({ job }) => job), map);
  const drawing = map && box(drawings[map.drawing], cell);
  const element = el(alone || hardware?.physical_cores > WIDE_CORES ? "article.panel.node.wide" : "article.panel.node", [
    el("header", [
      el("h3", link(node)),
      hardware && el("small", `${counted(hardware.physical_cores, "core")}, ${counted(hardware.logical_cpus, "thread")}`),
      el("small", sizing(node)),
    ]),
    drawing,
    node.findings.map(({ kind, message, jobs: ids }) =>
      el("p", [el(`b.${tone(kind)}`, `${kinds[kind].title}:`), " ", message, ids.length && ` (${ids.join(", ")})`]),
    ),
    node.notes.map((note) => el("small", note)),
    node.jobs.unknown && el("small", `${counted(node.jobs.unknown, "job")}, on CPUs that no service reports`),
    jobs.length && folded(counted(jobs.length, "job"), () => [jobTable(jobs)], alone),
  ]);

  // The job under the pointer stands out, and otherwise those that the search has found.
  const found = jobs.filter((job) => query() && isMatch(job));
  const spotlight = (chosen) => {
    const lit = chosen?.length ? chosen : found;
    for (const cpu of drawing?.querySelectorAll(".cpu") ?? []) {
      cpu.classList.toggle("dim", lit.length > 0 && !cpu.jobs.some((job) => lit.includes(job)));
    }
  };
  element.onmouseover = ({ target }) => spotlight((target.closest("tr") ?? target).jobs);
  element.onmouseleave = () => spotlight();
  spotlight();
  return element;
}

// The list of nodes

const query = () => $("search").value.trim().toLowerCase();
const isMatch = (job, text = query()) => job.id.startsWith(text) || job.user.toLowerCase().includes(text);
let selected = [];

function select() {
  const [text, show] = [query(), $("show").value];
  const single = nodes.find((node) => address(node) === location.hash);
  const isShown = (node) => !show || node.findings.some(({ kind }) => show === "any" || show === kind);
  const isFound = (node) => node.name.toLowerCase().includes(text) || jobsOf(node).some((job) => isMatch(job, text));
  selected = single ? [single] : nodes.filter((node) => isShown(node) && isFound(node));
  $("back").hidden = !single;
  $("nodes").replaceChildren();
  drawMore();
  if (single) $("browser").scrollIntoView();
}

function drawMore() {
  const list = $("nodes");
  const next = selected.slice(list.childElementCount, list.childElementCount + PAGE);
  list.append(...next.map((node) => card(node, selected.length === 1)));
  $("count").textContent = `${number(list.childElementCount)} of ${counted(selected.length, "node")}`;
  $("more").hidden = list.childElementCount === selected.length;
}

function leaveSingle() {
  history.replaceState(null, "", "#");
  select();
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
$("search").oninput = $("show").onchange = leaveSingle;
$("back").onclick = (event) => {
  event.preventDefault();
  leaveSingle();
};
$("colour").onchange = window.onhashchange = select;
$("more").onclick = drawMore;
select();
