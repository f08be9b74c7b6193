import { bars, formatCount } from "./charts.js";
import { byId, element } from "./dom.js";
import { play } from "./player.js";

const MOST_BATCHES = 8;
const PACE = 1000; // milliseconds, for every frame

// The latest batches, the newest first, with two that have left the window.
function drawBatches({ window, rate }, batches) {
  function item(lines, age) {
    const isWithin = age < window;
    const title = element("b", {}, isWithin ? `Batch ${batches.length - age}` : "Has left");
    const text = lines.join(" / ") + (rate > lines.length ? " …" : "");
    return element("li", { class: isWithin ? "within" : "left" }, title, text);
  }
  const shown = batches.slice(-Math.min(window + 2, MOST_BATCHES)).reverse();
  byId("window").replaceChildren(...shown.map(item));
}

function draw(scene, past, all) {
  const { top } = past.at(-1);
  const highestCount = Math.max(...all.map((frame) => frame.top[0]?.[1] ?? 0));
  byId("top").replaceChildren(bars(top, highestCount, formatCount));
  drawBatches(scene, past.flatMap((frame) => frame.arrived));
  byId("caption").textContent = top.length ? "The commonest words in the window." : "The window has no words.";
}

play(draw, PACE, PACE);
