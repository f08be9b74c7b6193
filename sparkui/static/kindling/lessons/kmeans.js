import {
  LEGEND_ABOVE, colour, extent, formatCount, formatNumber, line, plot, plotRounds, sampleCaption, themeColour,
} from "./charts.js";
import { byId } from "./dom.js";
import { play } from "./player.js";

const MOST_TRAILS = 50;
const MOST_NUMBERED = 20;
const MOST_UNEVEN = 4; // one axis may be so many times as long as the other, and still share its scale

// Whether equal distances can look equal, without the points shrinking to a line.
function sharesOneScale({ points: [x, y], dimensions, axis_ratio: ratio = 1 }) {
  const length = (values) => Math.max(...values) - Math.min(...values);
  const shape = ratio * length(y) / length(x);
  return dimensions > 1 && shape < MOST_UNEVEN && shape > 1 / MOST_UNEVEN;
}

// Where each centre has been along one axis. A null breaks the line between one centre and the next.
function trailsAlong(axis, past) {
  const centres = past.at(-1).centres[axis].slice(0, MOST_TRAILS);
  return centres.flatMap((_, centre) => [...past.map((frame) => frame.centres[axis][centre]), null]);
}

function drawClusters(scene, past) {
  const { centres: [centreX, centreY], members } = past.at(-1);
  const [x, y] = scene.points;
  const ink = themeColour("text");
  const points = {
    x,
    y,
    mode: "markers",
    marker: { size: 8, opacity: 0.65, color: members ? members.map(colour) : themeColour("edge") },
  };
  const trails = {
    x: trailsAlong(0, past),
    y: trailsAlong(1, past),
    mode: "lines+markers",
    line: { color: ink, width: 2.5 },
    marker: { size: 5 },
  };
  const crosses = {
    x: centreX,
    y: centreY,
    // Each has the number and the colour of its row in the result's table.
    mode: scene.k > MOST_NUMBERED ? "markers" : "markers+text",
    text: centreX.map((_, centre) => `<b>${centre}</b>`),
    textposition: "top right",
    textfont: { size: 22, color: ink, shadow: "auto" },
    marker: {
      symbol: "x",
      size: scene.k > 20 ? 11 : 24,
      color: centreX.map((_, centre) => colour(centre)),
      line: { color: ink, width: 2.5 },
    },
  };
  plot("picture", [points, trails, crosses], {
    x: { title: scene.axes[0], range: extent(x) },
    // One scale on both axes, so that the nearest centre looks nearest.
    y: {
      title: scene.axes[1],
      range: extent(y),
      scaleanchor: sharesOneScale(scene) ? "x" : false,
      scaleratio: scene.axis_ratio ?? 1,
    },
  });
}

function drawElbow(costs, k) {
  const elbow = line(costs.map(([tried]) => tried), costs.map(([, cost]) => cost));
  elbow.marker.size = elbow.x.map((tried) => (tried === k ? 18 : 8));
  plot("elbow", [elbow], { x: { title: "k", tickvals: elbow.x }, y: { title: "cost", rangemode: "tozero" } });
}

function drawSeedings(seedings) {
  const traces = Object.entries(seedings).map(([name, costs], index) => ({
    type: "bar",
    name: name.replace("||", "‖"),
    x: costs.map((_, seed) => seed),
    y: costs,
    marker: { color: colour(index) },
  }));
  plot("seedings", traces, {
    x: { title: "seed", dtick: 1 },
    y: { title: "final cost" },
    showlegend: true,
    legend: LEGEND_ABOVE,
  });
}

// `trials` is undefined until the job gets to them, and null if it skips them.
function drawTrials({ trials, k, points }) {
  byId("trials").hidden = !trials;
  if (trials === null) {
    byId("trials-note").textContent = "Other values of k and other seedings are tried only when k is at most 50.";
  } else if (trials) {
    drawElbow(trials.elbow, k);
    drawSeedings(trials.seedings);
    const drawn = formatCount(points[0].length);
    byId("trials-note").textContent =
      `Each of these is a whole run of k-means on the ${drawn} points drawn. A lower cost is better.`;
  }
}

play((scene, past, all) => {
  const { cost } = past.at(-1);
  drawClusters(scene, past);
  plotRounds("cost", past, all);
  drawTrials(scene);
  byId("cost").value = cost === undefined ? "" : formatNumber(cost, 6);
  const sentences = [sampleCaption(scene, "points"), "A cross is a centre, and its line shows where it has been."];
  if (scene.is_scaled) sentences.push("The features are standardised.");
  if (scene.dimensions > 1 && !sharesOneScale(scene)) {
    sentences.push("The two axes have different scales, so the nearest centre may not look nearest.");
  }
  byId("caption").textContent = sentences.join(" ");
});
