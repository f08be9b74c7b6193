// Finding and making the elements of a lesson's page.
const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

// A tag such as "svg:path" makes an SVG element. A child that is a string stays text.
export function element(tag, attributes = {}, ...children) {
  const made = tag.startsWith("svg:") ? document.createElementNS(SVG, tag.slice(4)) : document.createElement(tag);
  setAttributes(made, attributes);
  made.append(...children);
  return made;
}

export function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, value);
}
