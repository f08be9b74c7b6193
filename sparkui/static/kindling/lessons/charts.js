// The lessons' plots and bars, in the page's own colours.
import { byId, element } from "./dom.js";

const pageStyle = getComputedStyle(document.documentElement);
const PALETTE = Array.from({ length: 10 }, (_, index) => pageStyle.getPropertyValue(`--tone-${index}`).trim());
export const LEGEND_ABOVE = { orientation: "h", y: 1, yanchor: "bottom" };

export const colour = (index) => PALETTE[index % PALETTE.length];

// The present value of one of the style sheet's colours, such as "accent".
export function themeColour(name) {
  const probe = document.body.appendChild(element("span", { style: `color: var(--${name})` }));
  const found = getComputedStyle(probe).color;
  probe.remove();
  return found;
}

export const formatCount = (value) => value.toLocaleString("en");

export function formatNumber(value, digits = 4) {
  const isTiny = value !== 0 && Math.abs(value) < 1e-4;
  return isTiny ? value.toExponential(1) : value.toLocaleString("en", { maximumSignificantDigits: digits });
}

export function formatSize(bytes) {
  return bytes < 2 ** 20 ? `${formatNumber(bytes / 2 ** 10, 3)} KB` : `${formatNumber(bytes / 2 ** 20, 3)} MB`;
}

export function swatch(index) {
  return element("span", { class: "swatch", style: `--tone: ${colour(index)}`, "aria-hidden": true });
}

// Plotly would take tags in a text for markup.
export const escapeMarkup = (text) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

// `x` and `y` are the options of the two axes, and the rest goes into Plotly's layout.
export function plot(id, traces, { x, y, ...options }) {
  const place = byId(id);
  const layout = {
    width: place.clientWidth,
    height: place.clientHeight,
    margin: { t: 8, r: 12, b: 8, l: 8 },
    xaxis: axis(x),
    yaxis: axis(y),
    showlegend: false,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: "inherit", size: 15, color: themeColour("text") },
    ...options,
  };
  Plotly.react(place, traces, layout, { staticPlot: true });
}

function axis({ title = "", ...options }) {
  return {
    title: { text: escapeMarkup(title), standoff: 6 },
    gridcolor: themeColour("line"),
    zeroline: false,
    automargin: true,
    ...options,
  };
}

export function line(x, y, tone = "accent") {
  return { x, y, mode: "lines+markers", line: { color: themeColour(tone), width: 3 }, marker: { size: 6 } };
}

// One field of the rounds so far, over a faint line of all the rounds, which keeps the axes still.
export function plotRounds(field, past, all, y = {}) {
  function lineThrough(frames, tone) {
    const rounds = frames.filter((frame) => field in frame);
    return line(rounds.map((frame) => frame.round), rounds.map((frame) => frame[field]), tone);
  }
  const faint = lineThrough(all, "line");
  const x = { title: "round", dtick: faint.x.length < 8 ? 1 : null };
  plot("curve", [faint, lineThrough(past, "accent")], { x, y });
}

// The range of an axis that shows all these values, with a margin.
export function extent(values) {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const margin = (high - low || 1) * 0.06;
  return [low - margin, high + margin];
}

// A table's body, with a bar for each [name, value].
export function bars(rows, largest, format) {
  function row([name, value]) {
    const bar = element("progress", { class: "share", value, max: largest || 1, "aria-hidden": true });
    return element("tr", {},
      element("th", { scope: "row" }, name),
      element("td", { class: "wide" }, bar),
      element("td", { class: "number" }, format(value)));
  }
  return element("tbody", {}, ...rows.map(row));
}

export function sampleCaption({ points, total, dimensions }, noun) {
  const drawn = points[0].length;
  const which = drawn < total ? `A sample of ${formatCount(drawn)} of the` : "All";
  const projection = dimensions > 2 ? `, projected from ${dimensions} dimensions` : "";
  return `${which} ${formatCount(total)} ${noun}${projection}.`;
}
