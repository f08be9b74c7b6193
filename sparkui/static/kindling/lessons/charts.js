// The lessons' plots and bars, in the page's own colours.
import { byId, element } from "./player.js";

const PALETTE = ["#2f7fe0", "#e8710a", "#1e9e6a", "#a05ce0", "#d63d6b", "#12a3b8", "#b39308", "#8c6d55", "#6b7bff", "#7ba31a"];
export const colour = (index) => PALETTE[index % PALETTE.length];
export const figure = (value, digits = 4) =>
  value && Math.abs(value) < 1e-4 ? value.toExponential(1) : value.toLocaleString("en", { maximumSignificantDigits: digits });
export const count = (value) => value.toLocaleString("en");

// Plotly takes tags in text for markup.
export const plain = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

export function themed(name) {
  const probe = document.body.appendChild(element("span", { style: `color: var(--${name})` }));
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found;
}

export function plot(id, traces, { x, y, ...layout }) {
  const axis = ({ title = "", ...options }) =>
    ({ title: { text: plain(title), standoff: 6 }, gridcolor: themed("line"), zeroline: false, automargin: true, ...options });
  const place = byId(id);
  Plotly.react(place, traces, {
    width: place.clientWidth, height: place.clientHeight, margin: { t: 8, r: 12, b: 8, l: 8 },
    xaxis: axis(x), yaxis: axis(y), showlegend: false, paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: { family: "inherit", size: 15, color: themed("text") }, ...layout,
  }, { staticPlot: true });
}

export const line = (x, y, tone = "accent") => ({ x, y, mode: "lines+markers", line: { color: themed(tone), width: 3 }, marker: { size: 6 } });

// The rounds so far, over a faint line of those still to be shown, which keeps the axes still.
export function curve(field, past, all, y = {}) {
  const [shown, whole] = [past, all].map((frames) => frames.filter((frame) => field in frame))
    .map((frames) => [frames.map((frame) => frame.round), frames.map((frame) => frame[field])]);
  plot("curve", [line(...whole, "line"), line(...shown)], { x: { title: "round", dtick: whole[0].length < 8 ? 1 : null }, y });
}

export function extent(values) {
  const low = Math.min(...values), high = Math.max(...values), margin = (high - low || 1) * 0.06;
  return [low - margin, high + margin];
}

export function bars(rows, largest, format) {
  return element("tbody", {}, ...rows.map(([name, value]) => element("tr", {},
    element("th", { scope: "row" }, name),
    element("td", { class: "wide" }, element("progress", { class: "share", value, max: largest || 1, "aria-hidden": true })),
    element("td", { class: "number" }, format(value)))));
}

export function sampleCaption({ points: [drawn], total, dimensions }, noun) {
  const which = drawn.length < total ? `A sample of ${count(drawn.length)} of the ${count(total)}` : `All ${count(total)}`;
  return `${which} ${noun}${dimensions > 2 ? `, projected from ${dimensions} dimensions` : ""}.`;
}
