import { colour, count, curve, extent, figure, line, plain, plot, sampleCaption, themed } from "./charts.js";
import { byId, element, play } from "./player.js";

const MOST_IN_LEGEND = 8;

// The part of a polygon in which a·x + b·y + c is not negative.
function clip(corners, [a, b, c]) {
  return corners.flatMap((here, index) => {
    const next = corners[(index + 1) % corners.length], [from, to] = [here, next].map(([x, y]) => a * x + b * y + c);
    const crossing = from < 0 !== to < 0 ? [here.map((value, axis) => value + (next[axis] - value) * from / (from - to))] : [];
    return from < 0 ? crossing : [here, ...crossing];
  });
}

// Each class's region is where its margin beats every other.
function regions(margins, [left, right], [bottom, top]) {
  const all = margins.length === 1 ? [[0, 0, 0], ...margins] : margins;
  return all.map((own, index) => {
    const leads = all.map((other) => own.map((value, term) => value - other[term]));
    const corners = leads.reduce(clip, [[left, bottom], [right, bottom], [right, top], [left, top]]);
    const [x, y] = [0, 1].map((axis) => [...corners, ...corners.slice(0, 1)].map((corner) => corner[axis]));
    return { x, y, mode: "lines", fill: "toself", fillcolor: `${colour(index)}26`, line: { color: themed("text"), width: 3 }, showlegend: false };
  });
}

function drawBoundary(scene, { margins }) {
  const ranges = scene.points.map(extent), beyond = ranges.map(([low, high]) => [2 * low - high, 2 * high - low]);
  const classes = scene.classes.map((name, index) => {
    const [x, y] = scene.points.map((along) => along.filter((_, point) => scene.labels[point] === index));
    return { x, y, name: plain(name), mode: "markers", marker: { size: 9, opacity: 0.8, color: colour(index), symbol: index % 6 } };
  });
  plot("picture", [...(margins ? regions(margins, ...beyond) : []), ...classes], {
    x: { title: scene.axes[0], range: ranges[0] }, y: { title: scene.axes[1], range: ranges[1] },
    showlegend: classes.length <= MOST_IN_LEGEND, legend: { orientation: "h", y: 1, yanchor: "bottom" },
  });
}

function drawHeldOut({ held_out: tested, classes }) {
  byId("held-out").hidden = !tested;
  if (tested === null) byId("held-out-note").textContent = "No rows were held out, so there is no ROC curve or confusion matrix.";
  if (!tested) return;
  const chance = { x: [0, 1], y: [0, 1], mode: "lines", line: { color: themed("edge"), dash: "dot" } };
  plot("roc", [chance, { ...line(...(tested.roc ?? [[], []])), mode: "lines" }], { x: { title: "false positive rate" }, y: { title: "true positive rate" } });
  byId("area").value = tested.roc ? `area ${figure(tested.area_under_roc, 3)}` : "needs rows of two classes";
  const most = Math.max(...tested.confusion.flat());
  const cell = (rows, isRight) => element("td", { class: "number", style: `--tone: var(--${isRight ? "good" : "bad"}); --share: ${30 * Math.sqrt(rows / most)}%` }, count(rows));
  byId("confusion").replaceChildren(
    element("thead", {}, element("tr", {}, element("td"), ...classes.map((name) => element("th", { class: "number" }, `taken for ${name}`)))),
    element("tbody", {}, ...tested.confusion.map((row, actual) =>
      element("tr", {}, element("th", { scope: "row" }, classes[actual]), ...row.map((rows, taken) => cell(rows, actual === taken))))));
  byId("held-out-note").textContent = `The last round’s model is right on ${figure(100 * tested.accuracy, 3)}% of the ${count(tested.rows)} rows that it never saw.`
    + (classes.length > 2 ? " The curve pools each class against the rest." : "");
}

play((scene, past, all) => {
  drawBoundary(scene, past.at(-1));
  curve("loss", past, all);
  drawHeldOut(scene);
  byId("two-classes").hidden = !(byId("more-classes").hidden = scene.classes.length === 2);
  byId("second-class").textContent = scene.classes[1];
  byId("loss").value = figure(past.at(-1).loss, 6);
  byId("caption").textContent = `${sampleCaption(scene, "training rows")} The line is the boundary${scene.dimensions > 2 ? ", where it cuts this plane" : ""}.`;
});
