import { bars, formatCount, formatNumber, plotRounds, swatch } from "./charts.js";
import { byId, element } from "./dom.js";
import { drawNetwork, isCrowded, latestGraph, partCaption } from "./network.js";
import { play } from "./player.js";

const TOP = 5;

function drawGraph(scene, graph, ranks, highestRank) {
  const isSpread = scene.partitions > 1;
  const vertices = ranks.map((rank, vertex) => ({
    size: rank / highestRank,
    tone: isSpread ? graph.partitions[vertex] : undefined,
    value: isCrowded(graph) ? undefined : formatNumber(rank < 1e-6 ? 0 : rank, 2),
    kind: graph.out_degrees[vertex] ? "" : "dead-end",
  }));
  const flows = graph.edges.map(([source, , weight]) => ranks[source] * (weight / graph.out_degrees[source]));
  const widestFlow = isCrowded(graph) ? 3 * Math.max(...flows) || 1 : highestRank;
  const edges = graph.edges.map(([source, target, weight], edge) => ({
    flow: flows[edge] / widestFlow,
    value: scene.is_weighted ? formatNumber(weight, 3) : "",
    kind: isSpread && graph.partitions[source] === graph.partitions[target] ? "local" : "",
  }));
  drawNetwork(graph, vertices, edges);
}

// At the start all are equal, and a frame from an earlier release has no `top`.
function drawTop(graph, { ranks, top }, highestRank) {
  const named = graph.names.map((name, vertex) => [name, ranks[vertex]]);
  named.sort(([, one], [, other]) => other - one);
  byId("top").replaceChildren(bars(top ?? named.slice(0, TOP), highestRank, (rank) => formatNumber(rank, 3)));
}

function drawCrossing(flows) {
  byId("between").hidden = !flows;
  if (!flows) return;
  const heading = (scope, word, partition) => element("th", { scope }, swatch(partition), `${word} ${partition}`);
  const cell = (flow, isLocal) => element("td", { class: isLocal ? "local" : "" }, Math.max(0, flow).toFixed(3));
  const rows = flows.map((row, from) =>
    element("tr", {}, heading("row", "from", from), ...row.map((flow, to) => cell(flow, from === to))));
  const head = element("tr", {}, element("td"), ...flows.map((_, to) => heading("col", "to", to)));
  byId("crossing").replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows));
  const total = flows.flat().reduce((sum, flow) => sum + flow);
  const local = flows.reduce((sum, row, partition) => sum + row[partition], 0);
  byId("crossing-share").value = total > 0 ? `${Math.round(100 * (1 - local / total))}%` : "";
}

function symbols(scene, ranks) {
  const sentences = [`Damping d = ${scene.damping}, and n = ${formatCount(scene.vertices)} vertices.`];
  if (ranks.length === scene.vertices) {
    sentences.push(`The ranks sum to ${formatNumber(ranks.reduce((sum, rank) => sum + rank), 3)}.`);
  }
  if (scene.is_weighted) sentences.push("Here u divides its rank by its links’ weights, and not evenly.");
  if (scene.start) sentences.push(`Here every jump leads to ${scene.start}: 1/n is 1 for it, and 0 for the others.`);
  return sentences.join(" ");
}

function caption(scene, graph, isFirstGraph) {
  const sentences = ["A circle’s area is its rank. The dots are the rank that flows along each link."];
  if (scene.partitions > 1) sentences.push("A colour is a partition. Orange dots cross to another, and grey ones stay.");
  if (graph.out_degrees.includes(0)) sentences.push("A dashed circle is a dead end.");
  return partCaption(scene, graph, isFirstGraph ? "that most links lead to" : "of highest rank") + sentences.join(" ");
}

play((scene, past, all) => {
  const frame = past.at(-1);
  const graph = latestGraph(past);
  const highestRank = Math.max(...all.map(({ ranks, top }) => Math.max(...ranks, top?.[0][1] ?? 0)));
  drawGraph(scene, graph, frame.ranks, highestRank);
  drawTop(graph, frame, highestRank);
  drawCrossing(frame.crossing);
  plotRounds("change", past, all, { type: "log", exponentformat: "power", nticks: 5 });
  byId("dead-end-term").hidden = !scene.dead_ends_share;
  byId("symbols").textContent = symbols(scene, frame.ranks);
  byId("caption").textContent = caption(scene, graph, graph === all[0].graph);
});
