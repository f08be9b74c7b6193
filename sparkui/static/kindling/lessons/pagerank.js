import { bars, count, curve, figure } from "./charts.js";
import { drawNetwork } from "./network.js";
import { byId, play } from "./player.js";

const TOP = 5;

play((scene, past, all) => {
  const { ranks } = past.at(-1), { graph } = past.findLast((frame) => frame.graph);
  const highest = Math.max(...all.map((frame) => Math.max(...frame.ranks)));
  drawNetwork(graph, ranks, highest);
  const top = graph.names.map((name, vertex) => [name, ranks[vertex]]).sort((a, b) => b[1] - a[1]).slice(0, TOP);
  byId("top").replaceChildren(bars(top, highest, (rank) => figure(rank, 3)));
  curve("change", past, all, { type: "log", exponentformat: "power", nticks: 5 });

  const isWhole = ranks.length === scene.vertices, hasDeadEnd = graph.out_degrees.includes(0);
  byId("dead-end-term").hidden = !scene.dead_ends_share;
  const total = isWhole ? ` The ranks sum to ${figure(ranks.reduce((sum, rank) => sum + rank), 3)}.` : "";
  byId("symbols").textContent = `Damping d = ${scene.damping}, and n = ${count(scene.vertices)} vertices.${total}`;
  const part = graph === all[0].graph ? "that most links lead to" : "of highest rank";
  byId("caption").textContent = (isWhole ? "" : `The ${ranks.length} vertices ${part}, and the links among them. `)
    + "A circle’s area is its rank. The dots are the rank that flows along each link."
    + (hasDeadEnd ? " A dashed circle is a dead end." : "");
});
