import { bars, formatCount, formatNumber, plotRounds } from "./charts.js";
import { byId } from "./dom.js";
import { drawNetwork } from "./network.js";
import { play } from "./player.js";

const TOP = 5;

function drawTop(graph, ranks, highestRank) {
  const named = graph.names.map((name, vertex) => [name, ranks[vertex]]);
  named.sort(([, one], [, other]) => other - one);
  byId("top").replaceChildren(bars(named.slice(0, TOP), highestRank, (rank) => formatNumber(rank, 3)));
}

play((scene, past, all) => {
  const { ranks } = past.at(-1);
  const { graph } = past.findLast((frame) => frame.graph);
  const highestRank = Math.max(...all.map((frame) => Math.max(...frame.ranks)));
  drawNetwork(graph, ranks, highestRank);
  drawTop(graph, ranks, highestRank);
  plotRounds("change", past, all, { type: "log", exponentformat: "power", nticks: 5 });
  byId("dead-end-term").hidden = !scene.dead_ends_share;

  const symbols = [`Damping d = ${scene.damping}, and n = ${formatCount(scene.vertices)} vertices.`];
  const caption = ["A circle’s area is its rank. The dots are the rank that flows along each link."];
  if (ranks.length === scene.vertices) {
    const total = ranks.reduce((sum, rank) => sum + rank);
    symbols.push(`The ranks sum to ${formatNumber(total, 3)}.`);
  } else {
    const which = graph === all[0].graph ? "that most links lead to" : "of highest rank";
    caption.unshift(`The ${ranks.length} vertices ${which}, and the links among them.`);
  }
  if (graph.out_degrees.includes(0)) caption.push("A dashed circle is a dead end.");
  byId("symbols").textContent = symbols.join(" ");
  byId("caption").textContent = caption.join(" ");
});
