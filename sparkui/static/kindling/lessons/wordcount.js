import { bars, colour, formatCount } from "./charts.js";
import { byId, element } from "./dom.js";
import { play } from "./player.js";

// There is a frame for each step of the program. These are the numbers of two of them.
const COMBINE = 3;
const SHUFFLE = 4;
const PACE = 2500; // milliseconds

function record({ text, count, reducer }) {
  if (count === undefined) return element("li", {}, text);
  return element("li", { style: `--tone: ${colour(reducer)}` }, text, element("b", {}, formatCount(count)));
}

function partition(records, index, step) {
  const title = `${step < SHUFFLE ? "Partition" : "Reducer"} ${index}`;
  return element("div", {}, element("h3", {}, title), element("ul", {}, ...records.map(record)));
}

function draw(scene, past) {
  const { partitions = [], partition_count: total, top } = past.at(-1);
  const step = past.length - 1;
  [...byId("steps").children].forEach((item, index) => {
    item.ariaCurrent = index === step ? "step" : null;
  });
  byId("picture").replaceChildren(...partitions.map((records, index) => partition(records, index, step)));

  // The last frame has the top words in place of partitions.
  byId("picture").hidden = Boolean(top);
  byId("top").hidden = !top;
  if (top) {
    byId("top").replaceChildren(bars(top, top[0][1], formatCount));
    byId("caption").textContent = "The commonest words.";
  } else {
    const what = step < COMBINE ? "first records" : "commonest words";
    const where = total > partitions.length ? `${partitions.length} of the ${total} partitions` : "each partition";
    byId("caption").textContent = `The ${what} of ${where}.`;
  }
}

play(draw, PACE);
