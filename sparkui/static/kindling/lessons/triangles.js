import { bars, formatCount } from "./charts.js";
import { byId } from "./dom.js";
import { drawNetwork, latestGraph, partCaption } from "./network.js";
import { play } from "./player.js";

// For each edge, whether its ends have a neighbour in common among the vertices that are drawn.
function sidesOfTriangles(graph) {
  const neighbours = graph.names.map(() => new Set());
  for (const [source, target] of graph.edges.filter(([source, target]) => source !== target)) {
    neighbours[source].add(target);
    neighbours[target].add(source);
  }
  const isSide = (one, other) => one !== other && [...neighbours[one]].some((third) => neighbours[other].has(third));
  return graph.edges.map(([source, target]) => isSide(source, target));
}

play((scene, past) => {
  const { counts, total, top } = past.at(-1);
  const graph = latestGraph(past);
  const most = Math.max(1, ...(counts ?? []));
  const vertices = graph.names.map((_, vertex) =>
    (counts ? { size: Math.max(0.04, 0.6 * counts[vertex] / most), value: formatCount(counts[vertex]) } : { size: 0.2 }));
  const edges = sidesOfTriangles(graph).map((isSide) => ({ kind: counts && isSide ? "marked" : "" }));
  drawNetwork(graph, vertices, edges, { isDirected: false });
  byId("total").value = counts ? formatCount(total) : "?";
  byId("top").replaceChildren(bars(top ?? [], most, formatCount));
  const meaning = counts ? "A circle’s area is its number of triangles. A thick link is a side of one." : "How many are there?";
  byId("caption").textContent = partCaption(scene, graph, counts ? "in most triangles" : "with most links") + meaning;
}, 2500);
