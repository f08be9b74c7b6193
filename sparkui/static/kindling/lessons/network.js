// A graph in SVG: a circle's area is its vertex's rank, and an edge's width is the rank that flows along it.
import { figure } from "./charts.js";
import { byId, element } from "./player.js";

const WIDTH = 800, HEIGHT = 560, MARGIN = 70, BEND = 0.13, LONGEST_NAME = 14;

function placesOf({ places }) {
  const spread = (axis, size) => {
    const values = places.map((place) => place[axis]), low = Math.min(...values), span = Math.max(...values) - low;
    return values.map((value) => MARGIN + (size - 2 * MARGIN) * (span ? (value - low) / span : 0.5));
  };
  const ys = spread(1, HEIGHT);
  return spread(0, WIDTH).map((x, vertex) => ({ x, y: ys[vertex] }));
}

// Bent, so that two opposite edges do not cover each other.
function route(from, to) {
  if (from === to) return `M${from.x + from.r},${from.y} c45,-10 10,-${from.r + 45} -${from.r * 0.6},-${from.r + 6}`;
  const bend = { x: (from.x + to.x) / 2 + BEND * (to.y - from.y), y: (from.y + to.y) / 2 - BEND * (to.x - from.x) };
  const rim = (end, gap) => {
    const share = (end.r + gap) / (Math.hypot(bend.x - end.x, bend.y - end.y) || 1);
    return `${end.x + (bend.x - end.x) * share},${end.y + (bend.y - end.y) * share}`;
  };
  return `M${rim(from, 0)} Q${bend.x},${bend.y} ${rim(to, 13)}`;
}

let drawn, parts;

function build(graph) {
  const arrow = element("svg:marker", { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 14, markerHeight: 14, refX: 1, refY: 7, orient: "auto" },
    element("svg:path", { d: "M0,0 L14,7 L0,14z" }));
  const links = graph.edges.map(() => element("svg:path", { class: "link", "marker-end": "url(#arrow)" }));
  const flows = graph.edges.map(() => element("svg:path", { class: "flow" }));
  const circles = graph.out_degrees.map((degree) => element("svg:circle", { class: degree ? "" : "dead-end" }));
  const labels = graph.names.map(() => element("svg:text"));
  byId("picture").replaceChildren(arrow, ...links, ...flows, ...circles, ...labels);
  byId("picture").classList.toggle("crowded", graph.names.length > 15);
  [drawn, parts] = [graph, { links, flows, circles, labels }];
}

const set = (part, attributes) => Object.entries(attributes).forEach(([name, value]) => part.setAttribute(name, value));

export function drawNetwork(graph, ranks, highest) {
  if (graph !== drawn) build(graph);
  const isCrowded = graph.names.length > 15, largest = isCrowded ? 24 : 44;
  const vertices = placesOf(graph).map((place, vertex) => ({ ...place, r: Math.max(4, largest * Math.sqrt(ranks[vertex] / highest)) }));
  vertices.forEach(({ x, y, r }, vertex) => {
    const name = graph.names[vertex], short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    set(parts.circles[vertex], { cx: x, cy: y, r });
    set(parts.labels[vertex], { x, y: y + r + (isCrowded ? 15 : 21) });
    parts.labels[vertex].textContent = isCrowded ? short : `${short} ${figure(ranks[vertex], 2)}`;
  });
  const shares = graph.edges.map(([source, , repeats]) => repeats / graph.out_degrees[source]);
  const flows = graph.edges.map(([source], edge) => ranks[source] * shares[edge]);
  const fullWidth = isCrowded ? 3 * Math.max(...flows) || 1 : highest;
  graph.edges.forEach(([source, target], edge) => {
    const d = route(vertices[source], vertices[target]);
    set(parts.links[edge], { d });
    set(parts.flows[edge], { d, "stroke-width": 15 * Math.sqrt(flows[edge] / fullWidth) });
  });
}
