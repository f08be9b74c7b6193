import { bars, formatCount, formatNumber } from "./charts.js";
import { byId, element } from "./dom.js";
import { play } from "./player.js";

const megabytes = (bytes) => `${formatNumber(bytes / 2 ** 20, 3)} MB`;
const MEASURES = [
  { field: "seconds", title: "Time", format: (seconds) => `${seconds.toFixed(2)} s` },
  { field: "input_bytes", title: "Read from the file", format: megabytes },
  { field: "shuffle_write_bytes", title: "Written to shuffles", format: megabytes },
  { field: "shuffle_read_bytes", title: "Read from shuffles", format: megabytes },
];

play((scene, past, all) => {
  const { costs, round, verdict = "" } = past.at(-1);
  const latest = all.at(-1);

  function chart({ field, title, format }) {
    // The scale is what the longest bar should reach by the last round, so that the bars grow as they race.
    const longest = Math.max(...latest.costs.map((cost) => cost[field])) * scene.rounds / latest.round;
    const rows = scene.ways.map((way, index) => [way, costs[index][field]]);
    const table = element("table", { class: "bars" }, bars(rows, longest, format));
    return element("div", {}, element("h3", {}, title), table);
  }

  byId("picture").replaceChildren(...MEASURES.map(chart));
  byId("verdict").textContent = verdict;
  byId("caption").textContent =
    `Measured on this cluster, in all, up to round ${round} of ${scene.rounds}, over ${formatCount(scene.edges)} links.`;
});
