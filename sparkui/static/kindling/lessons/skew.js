import { bars, formatCount, formatSize } from "./charts.js";
import { byId } from "./dom.js";
import { play } from "./player.js";

play((scene, past, all) => {
  const { top, rows } = past.at(-1);
  [...byId("steps").children].forEach((item, index) => {
    item.ariaCurrent = index === past.length - 1 ? "step" : null;
  });
  const shown = top ?? rows.map((count, task) => [`Task ${task}`, count]);
  byId("picture").replaceChildren(bars(shown, scene.rows, formatCount));
  byId("picture-title").textContent = top ? `Rows with each ${scene.key_name}` : "Rows that each task of the join makes";

  const joins = past.filter((frame) => frame.rows);
  const most = Math.max(...all.map((frame) => frame.shuffled_bytes ?? 0));
  byId("shuffled").hidden = !joins.length;
  byId("bytes").replaceChildren(bars(joins.map((frame) => [frame.title, frame.shuffled_bytes]), most, formatSize));
  byId("caption").textContent = `${formatCount(scene.rows)} rows, with ${formatCount(scene.keys)} different keys. ` +
    "A stage takes as long as its busiest task.";
}, 3500);
