import { bars, formatCount } from "./charts.js";
import { byId, element } from "./dom.js";
import { play } from "./player.js";

// The rows of the picture: the steps of the lineage, of which the last is cached.
const STEPS = ["lines", "words", "pairs"];

// A cell of an earlier step is lit only while its partition is computed.
function cell(step, [state, slot]) {
  const isComputed = state === "computed" || state === "rebuilt";
  if (step === STEPS.at(-1)) return element("td", { class: state }, element("b", {}, state), element("small", {}, slot));
  return element("td", { class: isComputed ? state : "idle" }, isComputed ? "↓" : "");
}

play((scene, past, all) => {
  const { partitions, explanation, victim } = past.at(-1);
  const head = element("tr", {}, element("td"), ...partitions.map((_, index) => element("th", { scope: "col" }, `${index}`)));
  const rows = STEPS.map((step) =>
    element("tr", {}, element("th", { scope: "row" }, step), ...partitions.map((partition) => cell(step, partition))));
  byId("picture").replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows));
  byId("explanation").textContent = victim ? `${explanation} It was the one on ${victim}.` : explanation;

  const counts = past.filter((frame) => frame.seconds !== undefined);
  const longest = Math.max(...all.map((frame) => frame.seconds ?? 0));
  byId("top").replaceChildren(bars(counts.map(({ title, seconds }) => [title, seconds]), longest, (s) => `${s.toFixed(2)} s`));
  byId("answers").textContent = `The answers: ${counts.map(({ words }) => formatCount(words)).join(", ")} words.`;
  byId("caption").textContent = "A column is a partition, and a row is a step. Under each cached one is the slot that holds it.";
}, 3500);
