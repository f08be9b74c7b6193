import { bars, count } from "./charts.js";
import { byId, element, play } from "./player.js";

const MOST_BATCHES = 8;

play(({ window, rate }, past, all) => {
  const { top } = past.at(-1), batches = past.flatMap(({ arrived }) => arrived);
  byId("top").replaceChildren(bars(top, Math.max(...all.map((frame) => frame.top[0]?.[1] ?? 0)), count));
  const shown = batches.slice(-Math.min(window + 2, MOST_BATCHES)).reverse();
  byId("window").replaceChildren(...shown.map((lines, age) => element("li", { class: age < window ? "within" : "left" },
    element("b", {}, age < window ? `Batch ${batches.length - age}` : "Has left"), lines.join(" / ") + (rate > lines.length ? " …" : ""))));
  byId("caption").textContent = top.length ? "The commonest words in the window." : "The window has no words.";
}, 1000, 1000);
