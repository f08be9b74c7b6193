import { bars, formatCount } from "./charts.js";
import { byId, element } from "./dom.js";
import { play } from "./player.js";

const seconds = (value) => `${value.toFixed(2)} s`;

// A lane for each slot, with a bar for each task, on a scale that ends at `end` seconds.
function timeline({ title, tasks }, arrival, end) {
  const percent = (moment) => `${100 * moment / end}%`;
  const slots = [...new Set(tasks.map(([, slot]) => slot))].sort();
  function lane(slot) {
    const own = tasks.filter(([, itsSlot]) => itsSlot === slot).map(([job, , started, ended]) =>
      element("i", { class: job, style: `left: ${percent(started)}; width: ${percent(ended - started)}` }));
    return element("div", { class: "lane", title: slot }, ...own);
  }
  const arrives = element("div", { class: "arrival", style: `left: ${percent(arrival)}` }, "the short job arrives");
  return element("div", {}, element("h3", {}, title), element("div", { class: "lanes" }, ...slots.map(lane), arrives));
}

play((scene, past, all) => {
  const end = Math.max(...all.flatMap(({ tasks }) => tasks.map(([, , , ended]) => ended)));
  byId("picture").replaceChildren(...past.map((frame) => timeline(frame, scene.arrival, end)));
  byId("short").replaceChildren(bars(past.map((frame) => [frame.title, frame.short_seconds]), end, seconds));
  byId("long").replaceChildren(bars(past.map((frame) => [frame.title, frame.long_seconds]), end, seconds));
  byId("caption").textContent = `A row is a slot, and a bar is a task that really ran, over ${seconds(end)}. ` +
    `The long job’s ${formatCount(scene.long_tasks)} tasks are blue, and the short job’s ${formatCount(scene.short_tasks)} are orange and striped.`;
}, 4000);
