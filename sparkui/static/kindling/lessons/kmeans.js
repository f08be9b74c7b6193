import { colour, count, curve, extent, figure, line, plot, sampleCaption, themed } from "./charts.js";
import { byId, play } from "./player.js";

const MOST_TRAILS = 50;

function drawClusters(scene, past) {
  const { centres, members } = past.at(-1), [x, y] = scene.points, ink = themed("text");
  const points = { x, y, mode: "markers", marker: { size: 8, opacity: 0.65, color: members?.map(colour) ?? themed("edge") } };
  const [trailX, trailY] = centres.map((along, axis) =>
    along.slice(0, MOST_TRAILS).flatMap((_, centre) => [...past.map((frame) => frame.centres[axis][centre]), null]));
  const trails = { x: trailX, y: trailY, mode: "lines+markers", line: { color: ink, width: 2.5 }, marker: { size: 5 } };
  const marker = { symbol: "x", size: scene.k > 20 ? 11 : 24, color: centres[0].map((_, centre) => colour(centre)), line: { color: ink, width: 2.5 } };
  // One scale on both axes, so that the nearest centre looks nearest.
  const scaleanchor = scene.dimensions > 1 && "x";
  plot("picture", [points, trails, { x: centres[0], y: centres[1], mode: "markers", marker }], {
    x: { title: scene.axes[0], range: extent(x) }, y: { title: scene.axes[1], range: extent(y), scaleanchor },
  });
}

function drawTrials({ trials, k, points }) {
  byId("trials").hidden = !trials;
  if (trials === null) byId("trials-note").textContent = "Other values of k and other seedings are tried only when k is at most 50.";
  if (!trials) return;
  const elbow = line(trials.elbow.map(([tried]) => tried), trials.elbow.map(([, cost]) => cost));
  elbow.marker.size = elbow.x.map((tried) => (tried === k ? 18 : 8));
  plot("elbow", [elbow], { x: { title: "k", tickvals: elbow.x }, y: { title: "cost", rangemode: "tozero" } });
  const seedings = Object.entries(trials.seedings).map(([name, costs], index) =>
    ({ type: "bar", name: name.replace("||", "‖"), x: costs.map((_, seed) => seed), y: costs, marker: { color: colour(index) } }));
  plot("seedings", seedings, {
    x: { title: "seed", dtick: 1 }, y: { title: "final cost" }, showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" },
  });
  byId("trials-note").textContent = `Each of these is a whole run of k-means on the ${count(points[0].length)} points drawn. A lower cost is better.`;
}

play((scene, past, all) => {
  const { cost } = past.at(-1);
  drawClusters(scene, past);
  curve("cost", past, all);
  drawTrials(scene);
  byId("cost").value = cost === undefined ? "" : figure(cost, 6);
  byId("caption").textContent = `${sampleCaption(scene, "points")} A cross is a centre, and its line shows where it has been.`;
});
