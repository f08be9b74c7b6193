import { bars, colour, count } from "./charts.js";
import { byId, element, play } from "./player.js";

const SHUFFLE = 4;

function record({ text, count: times, reducer }) {
  if (times === undefined) return element("li", {}, text);
  return element("li", { style: `--tone: ${colour(reducer)}` }, text, element("b", {}, count(times)));
}

play((_, past) => {
  const { partitions = [], partition_count: total, top } = past.at(-1), step = past.length - 1;
  [...byId("steps").children].forEach((item, index) => { item.ariaCurrent = index === step ? "step" : null; });
  byId("picture").replaceChildren(...partitions.map((records, index) => element("div", {},
    element("h3", {}, `${step < SHUFFLE ? "Partition" : "Reducer"} ${index}`), element("ul", {}, ...records.map(record)))));
  byId("top").hidden = !(byId("picture").hidden = Boolean(top));
  if (top) byId("top").replaceChildren(bars(top, top[0][1], count));
  const which = total > partitions.length ? `${partitions.length} of the ${total} partitions` : "each partition";
  byId("caption").textContent = top ? "The commonest words." : `The ${step < SHUFFLE - 1 ? "first records" : "commonest words"} of ${which}.`;
}, 2500);
