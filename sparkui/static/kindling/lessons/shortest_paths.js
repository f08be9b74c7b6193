import { formatCount, formatNumber, plotRounds } from "./charts.js";
import { byId } from "./dom.js";
import { drawNetwork, latestGraph, partCaption } from "./network.js";
import { play } from "./player.js";

const [SETTLED, JUST_CHANGED] = [0, 1]; // the two colours

// Whether the best path so far to an edge's target may end with that edge.
function isOnAPath([source, target, length], distances) {
  if (distances[source] === null || source === target) return false;
  return Math.abs(distances[source] + length - distances[target]) <= 1e-9 * (distances[target] ?? -1);
}

play((scene, past, all) => {
  const frame = past.at(-1);
  const { distances } = frame;
  const graph = latestGraph(past);
  const before = frame.graph ? distances : past.at(-2).distances;
  const vertices = distances.map((distance, vertex) => {
    if (distance === null) return { size: 0.2, value: "∞", kind: "unreached" };
    return { size: 0.25, value: formatNumber(distance), tone: distance === before[vertex] ? SETTLED : JUST_CHANGED };
  });
  const lengths = graph.edges.map(([source, target, length]) => [source, target, scene.is_weighted ? length : 1]);
  const edges = lengths.map((edge) => ({
    kind: isOnAPath(edge, distances) ? "marked" : "",
    value: scene.is_weighted ? formatNumber(edge[2] < 1e-300 ? 0 : edge[2]) : "",
  }));
  drawNetwork(graph, vertices, edges, { isDirected: scene.is_directed });
  byId("reached").value = `${formatCount(frame.reached)} of ${formatCount(scene.vertices)}`;
  plotRounds("reached", past, all, { rangemode: "tozero" });
  const which = graph === all[0].graph ? "that most links lead to" : "that are nearest";
  byId("caption").textContent = `${partCaption(scene, graph, which)}The distances from ${scene.start}. ` +
    "An orange vertex has just got a shorter one. The thick links are the best paths so far.";
}, 1500);
