// A live part is replaced whole. This keeps each [data-keep] where it was scrolled to.
const places = new Map();
document.addEventListener("htmx:beforeSwap", () => {
  for (const part of document.querySelectorAll("[data-keep]")) places.set(part.dataset.keep, [part.scrollLeft, part.scrollTop]);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const part of document.querySelectorAll("[data-keep]")) part.scrollTo(...(places.get(part.dataset.keep) ?? [0, 0]));
});

// A button that is replaced between the press and the release would never be clicked.
let isPressed = false;
for (const [kind, state] of [["pointerdown", true], ["pointerup", false], ["pointercancel", false]]) {
  document.addEventListener(kind, () => { isPressed = state; });
}
document.addEventListener("htmx:beforeSwap", (event) => {
  if (isPressed && event.detail.requestConfig.elt.matches("[hx-trigger^=every]")) event.preventDefault();
});
