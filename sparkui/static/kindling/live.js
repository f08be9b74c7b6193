// A live part is replaced whole. This keeps each [data-keep] where it was scrolled to.
const places = new Map();
document.addEventListener("htmx:beforeSwap", () => {
  for (const part of document.querySelectorAll("[data-keep]")) places.set(part.dataset.keep, [part.scrollLeft, part.scrollTop]);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const part of document.querySelectorAll("[data-keep]")) part.scrollTo(...(places.get(part.dataset.keep) ?? [0, 0]));
});

// A refresh gives way to the person: it would lose a click that has begun, or undo one that is being answered.
const isRefresh = (event) => event.detail.requestConfig.elt.matches("[hx-trigger^=every]");
const unanswered = new Set();
let isPressed = false;
for (const [kind, state] of [["pointerdown", true], ["pointerup", false], ["pointercancel", false]]) {
  document.addEventListener(kind, () => { isPressed = state; });
}
document.addEventListener("htmx:beforeSend", (event) => {
  if (!isRefresh(event)) unanswered.add(event.detail.xhr);
  event.detail.xhr.addEventListener("loadend", () => unanswered.delete(event.detail.xhr));
});
// One that changes nothing is dropped too, which keeps a selection. Only the form token differs every time.
let shown;
document.addEventListener("htmx:beforeSwap", (event) => {
  const answer = event.detail.serverResponse.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
  if (isRefresh(event) && (isPressed || unanswered.size || answer === shown)) event.preventDefault();
  else shown = answer;
});
