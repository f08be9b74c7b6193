import { bars, formatCount } from "./charts.js";
import { byId } from "./dom.js";
import { drawNetwork, latestGraph, partCaption } from "./network.js";
import { play } from "./player.js";

// The labels that last to the end get the first colours, so that no two components look alike.
function tonesOf(all) {
  const labels = new Set(all.toReversed().flatMap((frame) => frame.labels));
  return new Map([...labels].map((label, tone) => [label, tone]));
}

play((scene, past, all) => {
  const { labels, count, top } = past.at(-1);
  const graph = latestGraph(past);
  const tones = tonesOf(all);
  const vertices = labels.map((label) => ({ size: 0.25, tone: tones.get(label) }));
  const edges = graph.edges.map(([source, target]) => ({ kind: labels[source] === labels[target] ? "marked" : "" }));
  drawNetwork(graph, vertices, edges, { isDirected: scene.is_directed });
  byId("count").value = formatCount(count);
  byId("top").replaceChildren(bars(top, all.at(-1).top[0][1], formatCount));
  byId("both-ways").hidden = scene.is_directed;
  byId("one-way").hidden = !scene.is_directed;
  byId("caption").textContent =
    `${partCaption(scene, graph, "with most links")}A colour is a label. A thick link joins two that have the same.`;
}, 1500);
