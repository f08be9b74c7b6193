// Fetches a lesson's film while its job runs, and plays it. Each lesson gives `play` a function that draws one frame.
export const byId = (id) => document.getElementById(id);
const lesson = byId("lesson"), position = byId("position");
const POLL = 400, SLOW_FRAMES = 10, MOST_LINKS = 4;

export function play(draw, pace = 1000, laterPace = pace / 3) {
  const scene = {}, frames = [];
  let application, index = 0, timer, isFinished = false, isPlaying = false;

  function show(wanted = index) {
    if (!frames.length) return;
    index = Math.max(0, Math.min(wanted, frames.length - 1));
    const { title, jobs } = frames[index];
    lesson.hidden = false;
    Object.assign(position, { max: frames.length - 1, value: index, ariaValueText: title });
    byId("frame-title").textContent = title;
    const links = jobs.slice(-MOST_LINKS).map((job) =>
      element("a", { href: `${lesson.dataset.applications}/${encodeURIComponent(application)}/jobs/${job}` }, `job ${job}`));
    byId("frame-jobs").replaceChildren(...(links.length ? ["Its stages:", ...links] : []));
    draw(scene, frames.slice(0, index + 1), frames);
  }

  const isAtEnd = () => isFinished && index >= frames.length - 1;

  function setPlaying(wanted) {
    clearTimeout(timer);
    isPlaying = wanted;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    lesson.classList.toggle("playing", isPlaying);
    if (isPlaying) timer = setTimeout(advance, index < SLOW_FRAMES ? pace : laterPace);
  }

  function advance() {
    if (index < frames.length - 1) show(index + 1);
    setPlaying(!isAtEnd());
  }

  async function follow(offset) {
    const response = await fetch(`${lesson.dataset.frames}?from=${offset}`).catch(() => null);
    if (!response || response.status >= 500) return setTimeout(follow, 5 * POLL, offset);
    if (!response.ok || response.redirected) return;
    const text = await response.text(), wasEmpty = !frames.length; // ASCII, so its length is in bytes
    for (const record of text.split("\n").filter(Boolean).map((line) => JSON.parse(line))) {
      application ??= record.application;
      Object.assign(scene, record.scene);
      if (record.frame) frames.push(record.frame);
    }
    lesson.dataset.finished = isFinished = response.headers.get("Kindling-Finished") === "true";
    if (text) show();
    if (wasEmpty && frames.length) setPlaying(!matchMedia("(prefers-reduced-motion)").matches);
    if (!isFinished) setTimeout(follow, POLL, offset + text.length);
  }

  const goTo = (wanted) => { setPlaying(false); show(wanted); };
  byId("play").onclick = () => { if (!isPlaying && isAtEnd()) show(0); setPlaying(!isPlaying); };
  byId("back").onclick = () => goTo(index - 1);
  byId("step").onclick = () => goTo(index + 1);
  position.oninput = () => goTo(position.valueAsNumber);
  byId("full-screen").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : lesson.requestFullscreen());
  matchMedia("(prefers-color-scheme: dark)").onchange = () => show();
  addEventListener("resize", () => show());
  follow(0);
}

export function element(tag, attributes = {}, ...children) {
  const made = tag.startsWith("svg:") ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4)) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}
