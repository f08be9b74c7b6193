import { byId, element } from "./dom.js";
import { play } from "./player.js";

const PACE = 2500; // milliseconds, for every frame

const startOf = (second, { window }) => second - second % window;
const latestIn = (frames) => Math.max(0, ...frames.flatMap(({ events }) => events.map(([second]) => second)));

// What became of an event that arrived after those frames.
function fateOf([second, isCounted], earlier) {
  if (!isCounted) return "dropped";
  return second < latestIn(earlier) ? "late" : "timely";
}

function drawPicture(scene, past) {
  const { counts, watermark } = past.at(-1);
  const end = startOf(scene.latest, scene) + scene.window;
  const percent = (second) => `${100 * second / end}%`;

  const windows = [];
  for (let start = 0; start < end; start += scene.window) {
    const count = new Map(counts).get(start) ?? 0;
    const state = start + scene.window <= watermark ? "closed" : "open";
    const title = element("small", {}, `${start}–${start + scene.window} s`);
    windows.push(element("div", { class: state }, title, element("b", {}, count), element("small", {}, state)));
  }
  const rows = [];
  for (let batch = 0; batch < scene.batches; batch++) {
    const marks = (past[batch]?.events ?? []).map((event) => {
      const fate = fateOf(event, past.slice(0, batch));
      return element("span", { class: fate, title: fate, style: `left: ${percent(event[0] + .5)}` }, event[0]);
    });
    rows.push(element("div", { class: batch === past.length - 1 ? "batch newest" : "batch" }, ...marks));
  }
  const line = element("div", { class: "watermark", style: `left: ${percent(watermark)}` }, "watermark");
  byId("picture").replaceChildren(element("div", { class: "windows" }, ...windows), ...rows, line);
}

function storyOf(scene, past) {
  const earlier = past.slice(0, -1);
  const { events, watermark } = past.at(-1);
  const sentences = [];
  for (const event of events) {
    const fate = fateOf(event, earlier);
    if (fate === "late") sentences.push(`The event of second ${event[0]} is late, but its window is open, so it counts.`);
    if (fate === "dropped") sentences.push(`The event of second ${event[0]} is too late: its window has closed.`);
  }
  const closedUpTo = startOf(watermark, scene);
  if (closedUpTo > (earlier.at(-1)?.watermark ?? 0)) {
    sentences.push(`The watermark reaches ${closedUpTo}, so the window that ends there closes.`);
  }
  return sentences.join(" ") || "These events are in order, and are counted.";
}

function draw(scene, past) {
  const frame = past.at(-1);
  drawPicture(scene, past);
  byId("watermark").textContent = `${frame.watermark} s`;
  byId("open").textContent = frame.open_windows;
  byId("dropped").textContent = frame.dropped;
  byId("story").textContent = storyOf(scene, past);
  byId("caption").textContent = "Each row is a batch, and each event stands at the second when it happened. " +
    "A square one came late, and one that is struck out was dropped.";
}

play(draw, PACE, PACE);
