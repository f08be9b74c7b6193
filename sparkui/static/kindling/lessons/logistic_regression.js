import {
  LEGEND_ABOVE, colour, escapeMarkup, extent, formatCount, formatNumber, line, plot, plotRounds, sampleCaption,
  themeColour,
} from "./charts.js";
import { byId, element } from "./dom.js";
import { play } from "./player.js";

const MOST_IN_LEGEND = 8;

// The part of a polygon in which a·x + b·y + c is not negative.
function clip(corners, [a, b, c]) {
  const height = ([x, y]) => a * x + b * y + c;
  const kept = [];
  corners.forEach((here, index) => {
    const next = corners[(index + 1) % corners.length];
    const from = height(here);
    const to = height(next);
    if (from >= 0) kept.push(here);
    const crossesZero = (from < 0) !== (to < 0);
    if (crossesZero) kept.push(here.map((value, axis) => value + (next[axis] - value) * from / (from - to)));
  });
  return kept;
}

// A class's region is where its margin beats every other. Each margin is the [a, b, c] of a·x + b·y + c.
function regions(margins, [left, right], [bottom, top]) {
  const perClass = margins.length === 1 ? [[0, 0, 0], ...margins] : margins; // of two classes, the first has none
  return perClass.map((own, index) => {
    let corners = [[left, bottom], [right, bottom], [right, top], [left, top]];
    for (const other of perClass) {
      const lead = own.map((value, term) => value - other[term]);
      corners = clip(corners, lead);
    }
    const outline = [...corners, ...corners.slice(0, 1)];
    return {
      x: outline.map(([x]) => x),
      y: outline.map(([, y]) => y),
      mode: "lines",
      fill: "toself",
      fillcolor: `${colour(index)}26`,
      line: { color: themeColour("text"), width: 3 },
      showlegend: false,
    };
  });
}

function pointsOfClass(scene, index) {
  const isInClass = (_, point) => scene.labels[point] === index;
  return {
    x: scene.points[0].filter(isInClass),
    y: scene.points[1].filter(isInClass),
    name: escapeMarkup(scene.classes[index]),
    mode: "markers",
    marker: { size: 9, opacity: 0.8, color: colour(index), symbol: index % 6 },
  };
}

function drawBoundary(scene, { margins }) {
  const [xRange, yRange] = scene.points.map(extent);
  const widened = ([low, high]) => [2 * low - high, 2 * high - low]; // so that a region's outer edges are out of sight
  const shaded = margins ? regions(margins, widened(xRange), widened(yRange)) : [];
  const classes = scene.classes.map((_, index) => pointsOfClass(scene, index));
  plot("picture", [...shaded, ...classes], {
    x: { title: scene.axes[0], range: xRange },
    y: { title: scene.axes[1], range: yRange },
    showlegend: classes.length <= MOST_IN_LEGEND,
    legend: LEGEND_ABOVE,
  });
}

function drawRoc({ roc, area_under_roc: area }) {
  const [x, y] = roc ?? [[], []];
  const chance = { x: [0, 1], y: [0, 1], mode: "lines", line: { color: themeColour("edge"), dash: "dot" } };
  const curve = { ...line(x, y), mode: "lines" };
  plot("roc", [chance, curve], { x: { title: "false positive rate" }, y: { title: "true positive rate" } });
  byId("area").value = roc ? `area ${formatNumber(area, 3)}` : "needs rows of two classes";
}

function drawConfusion(confusion, classes) {
  const most = Math.max(...confusion.flat());
  function cell(count, isRight) {
    const style = `--tone: var(--${isRight ? "good" : "bad"}); --share: ${30 * Math.sqrt(count / most)}%`;
    return element("td", { class: "number", style }, formatCount(count));
  }
  function row(counts, actual) {
    const cells = counts.map((count, predicted) => cell(count, actual === predicted));
    return element("tr", {}, element("th", { scope: "row" }, classes[actual]), ...cells);
  }
  const headings = classes.map((name) => element("th", { class: "number" }, `taken for ${name}`));
  byId("confusion").replaceChildren(
    element("thead", {}, element("tr", {}, element("td"), ...headings)),
    element("tbody", {}, ...confusion.map(row)));
}

// `held_out` is undefined until the job has measured it, and null if no rows were held out.
function drawHeldOut({ held_out: tested, classes }) {
  byId("held-out").hidden = !tested;
  if (tested === null) {
    byId("held-out-note").textContent = "No rows were held out, so there is no ROC curve or confusion matrix.";
  } else if (tested) {
    drawRoc(tested);
    drawConfusion(tested.confusion, classes);
    const percent = formatNumber(100 * tested.accuracy, 3);
    const pooling = classes.length > 2 ? " The curve pools each class against the rest." : "";
    byId("held-out-note").textContent =
      `The last round’s model is right on ${percent}% of the ${formatCount(tested.rows)} rows that it never saw.${pooling}`;
  }
}

play((scene, past, all) => {
  const frame = past.at(-1);
  const isBinary = scene.classes.length === 2;
  drawBoundary(scene, frame);
  plotRounds("loss", past, all);
  drawHeldOut(scene);
  byId("two-classes").hidden = !isBinary;
  byId("more-classes").hidden = isBinary;
  byId("second-class").textContent = scene.classes[1];
  byId("loss").value = formatNumber(frame.loss, 6);
  const where = scene.dimensions > 2 ? ", where it cuts this plane" : "";
  byId("caption").textContent = `${sampleCaption(scene, "training rows")} The line is the boundary${where}.`;
});
