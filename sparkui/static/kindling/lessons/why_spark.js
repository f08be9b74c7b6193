import { bars, count, figure } from "./charts.js";
import { byId, element, play } from "./player.js";

const megabytes = (bytes) => `${figure(bytes / 2 ** 20, 3)} MB`;
const MEASURES = [
  ["seconds", "Time", (seconds) => `${seconds.toFixed(2)} s`],
  ["input_bytes", "Read from the file", megabytes],
  ["shuffle_write_bytes", "Written to shuffles", megabytes],
  ["shuffle_read_bytes", "Read from shuffles", megabytes],
];

play((scene, past, all) => {
  const { costs, round } = past.at(-1), latest = all.at(-1);
  byId("picture").replaceChildren(...MEASURES.map(([measure, title, format]) => {
    const longest = Math.max(...latest.costs.map((cost) => cost[measure])) * scene.rounds / latest.round;
    const rows = scene.ways.map((way, index) => [way, costs[index][measure]]);
    return element("div", {}, element("h3", {}, title), element("table", { class: "bars" }, bars(rows, longest, format)));
  }));
  byId("caption").textContent = `Measured on this cluster, in all, up to round ${round} of ${scene.rounds}, over ${count(scene.edges)} links.`;
});
