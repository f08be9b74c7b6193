// A graph in SVG: a circle's area is its vertex's rank, and an edge's width is the rank that flows along it.
import { formatNumber } from "./charts.js";
import { byId, element, setAttributes } from "./dom.js";

const WIDTH = 800;
const HEIGHT = 560;
const MARGIN = 70;
const BEND = 0.13;
const LONGEST_NAME = 14;

// The elements are kept from one frame to the next, and made again only for another graph.
let drawnGraph;
let parts;

const isCrowded = (graph) => graph.names.length > 15;

export function drawNetwork(graph, ranks, highestRank) {
  if (graph !== drawnGraph) {
    parts = makeParts(graph);
    drawnGraph = graph;
  }
  const circles = circlesOf(graph, ranks, highestRank);
  drawVertices(graph, ranks, circles);
  drawEdges(graph, ranks, circles, highestRank);
}

function makeParts(graph) {
  const arrow = element(
    "svg:marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 14, markerHeight: 14, refX: 1, refY: 7, orient: "auto" },
    element("svg:path", { d: "M0,0 L14,7 L0,14z" }));
  const links = graph.edges.map(() => element("svg:path", { class: "link", "marker-end": "url(#arrow)" }));
  const flows = graph.edges.map(() => element("svg:path", { class: "flow" }));
  const circles = graph.out_degrees.map((degree) => element("svg:circle", { class: degree ? "" : "dead-end" }));
  const labels = graph.names.map(() => element("svg:text"));
  byId("picture").replaceChildren(arrow, ...links, ...flows, ...circles, ...labels);
  byId("picture").classList.toggle("crowded", isCrowded(graph));
  return { links, flows, circles, labels };
}

// The centre and the radius of each vertex.
function circlesOf(graph, ranks, highestRank) {
  const xs = stretch(graph.places.map(([x]) => x), WIDTH);
  const ys = stretch(graph.places.map(([, y]) => y), HEIGHT);
  const largest = isCrowded(graph) ? 24 : 44;
  return ranks.map((rank, vertex) => {
    const r = Math.max(4, largest * Math.sqrt(rank / highestRank));
    return { x: xs[vertex], y: ys[vertex], r };
  });
}

// Scale the values to fill one side of the picture.
function stretch(values, size) {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return values.map((value) => MARGIN + (size - 2 * MARGIN) * (span ? (value - low) / span : 0.5));
}

function drawVertices(graph, ranks, circles) {
  circles.forEach(({ x, y, r }, vertex) => {
    const name = graph.names[vertex];
    const short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    setAttributes(parts.circles[vertex], { cx: x, cy: y, r });
    setAttributes(parts.labels[vertex], { x, y: y + r + (isCrowded(graph) ? 15 : 21) });
    parts.labels[vertex].textContent = isCrowded(graph) ? short : `${short} ${formatNumber(ranks[vertex], 2)}`;
  });
}

function drawEdges(graph, ranks, circles, highestRank) {
  const flows = graph.edges.map(([source, , repeats]) => ranks[source] * (repeats / graph.out_degrees[source]));
  const widestFlow = isCrowded(graph) ? 3 * Math.max(...flows) || 1 : highestRank;
  graph.edges.forEach(([source, target], edge) => {
    const d = source === target ? loop(circles[source]) : arc(circles[source], circles[target]);
    setAttributes(parts.links[edge], { d });
    setAttributes(parts.flows[edge], { d, "stroke-width": 15 * Math.sqrt(flows[edge] / widestFlow) });
  });
}

function loop({ x, y, r }) {
  return `M${x + r},${y} c45,-10 10,-${r + 45} -${r * 0.6},-${r + 6}`;
}

// Bent, so that two opposite edges do not cover each other.
function arc(from, to) {
  const bend = { x: (from.x + to.x) / 2 + BEND * (to.y - from.y), y: (from.y + to.y) / 2 - BEND * (to.x - from.x) };
  function rim(circle, gap) {
    const share = (circle.r + gap) / (Math.hypot(bend.x - circle.x, bend.y - circle.y) || 1);
    return `${circle.x + (bend.x - circle.x) * share},${circle.y + (bend.y - circle.y) * share}`;
  }
  return `M${rim(from, 0)} Q${bend.x},${bend.y} ${rim(to, 13)}`;
}
