// A graph in SVG. Each lesson says what its circles and its edges are to show.
import { colour } from "./charts.js";
import { byId, element, setAttributes } from "./dom.js";

const WIDTH = 800;
const HEIGHT = 560;
const MARGIN = 70;
const BEND = 0.13;
const LONGEST_NAME = 14; // an earlier release's frames have longer ones

// The elements are kept from one frame to the next, and made again only for another graph.
let drawnGraph;
let parts;

export const isCrowded = (graph) => graph.names.length > 15;

// The graph that goes with the last of these frames.
export const latestGraph = (past) => past.findLast((frame) => frame.graph).graph;

// `vertices` has, for each, its `size` from 0 to 1, and perhaps its `tone`, a `value` to write and a CSS `kind`.
// `edges` has, for each, perhaps a `flow` from 0 to 1, a `value` and a `kind`.
export function drawNetwork(graph, vertices, edges, { isDirected = true } = {}) {
  if (graph !== drawnGraph) {
    parts = makeParts(graph);
    drawnGraph = graph;
  }
  const circles = circlesOf(graph, vertices);
  drawVertices(graph, vertices, circles);
  drawEdges(graph, edges, circles, isDirected);
}

// The start of a caption, for a graph of which only some vertices are drawn.
export function partCaption(scene, graph, which) {
  return graph.names.length < scene.vertices ? `The ${graph.names.length} vertices ${which}, and the links among them. ` : "";
}

function makeParts(graph) {
  const arrow = element(
    "svg:marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 14, markerHeight: 14, refX: 1, refY: 7, orient: "auto" },
    element("svg:path", { d: "M0,0 L14,7 L0,14z" }));
  const links = graph.edges.map(() => element("svg:path"));
  const values = graph.edges.map(() => element("svg:text", { class: "length" }));
  const flows = graph.edges.map(() => element("svg:path", { class: "flow" }));
  const circles = graph.names.map(() => element("svg:circle"));
  const labels = graph.names.map(() => element("svg:text"));
  byId("picture").replaceChildren(arrow, ...links, ...flows, ...values, ...circles, ...labels);
  byId("picture").classList.toggle("crowded", isCrowded(graph));
  return { links, flows, values, circles, labels };
}

// The centre and the radius of each vertex.
function circlesOf(graph, vertices) {
  const xs = stretch(graph.places.map(([x]) => x), WIDTH);
  const ys = stretch(graph.places.map(([, y]) => y), HEIGHT);
  const largest = isCrowded(graph) ? 24 : 44;
  return vertices.map(({ size }, vertex) => {
    const r = Math.max(4, largest * Math.sqrt(Math.max(0, size)));
    return { x: xs[vertex], y: ys[vertex], r };
  });
}

// Scale the values to fill one side of the picture.
function stretch(values, size) {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return values.map((value) => MARGIN + (size - 2 * MARGIN) * (span ? (value - low) / span : 0.5));
}

function drawVertices(graph, vertices, circles) {
  circles.forEach(({ x, y, r }, vertex) => {
    const { tone, value, kind = "" } = vertices[vertex];
    const name = graph.names[vertex];
    const short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    const style = tone === undefined ? "" : `--tone: ${colour(tone)}`;
    setAttributes(parts.circles[vertex], { cx: x, cy: y, r, class: kind, style });
    setAttributes(parts.labels[vertex], { x, y: y + r + (isCrowded(graph) ? 15 : 21) });
    parts.labels[vertex].textContent = value === undefined ? short : `${short} ${value}`;
  });
}

function drawEdges(graph, edges, circles, isDirected) {
  graph.edges.forEach(([source, target], edge) => {
    const { flow = 0, value = "", kind = "" } = edges[edge];
    const [from, to] = [circles[source], circles[target]];
    const bend = bendBetween(from, to, isDirected ? BEND : 0);
    const d = source === target ? loop(from) : arc(from, bend, to, isDirected ? 13 : 0);
    setAttributes(parts.links[edge], { d, class: `link ${kind}`, "marker-end": isDirected ? "url(#arrow)" : "none" });
    setAttributes(parts.flows[edge], { d, class: `flow ${kind}`, "stroke-width": 15 * Math.sqrt(Math.max(0, flow)) });
    setAttributes(parts.values[edge], { x: (from.x + to.x) / 4 + bend.x / 2, y: (from.y + to.y) / 4 + bend.y / 2 + 5 });
    parts.values[edge].textContent = isCrowded(graph) ? "" : value;
  });
}

function loop({ x, y, r }) {
  return `M${x + r},${y} c45,-10 10,-${r + 45} -${r * 0.6},-${r + 6}`;
}

// An arrow is bent, so that two opposite ones do not cover each other.
function bendBetween(from, to, bend) {
  return { x: (from.x + to.x) / 2 + bend * (to.y - from.y), y: (from.y + to.y) / 2 - bend * (to.x - from.x) };
}

function arc(from, bend, to, roomForArrow) {
  function rim(circle, gap) {
    const share = (circle.r + gap) / (Math.hypot(bend.x - circle.x, bend.y - circle.y) || 1);
    return `${circle.x + (bend.x - circle.x) * share},${circle.y + (bend.y - circle.y) * share}`;
  }
  return `M${rim(from, 0)} Q${bend.x},${bend.y} ${rim(to, roomForArrow)}`;
}
