"use strict";
const tip = document.getElementById("tip");

function showTip(event, text) {
  tip.textContent = text;
  tip.hidden = false;
  const room = document.documentElement.clientWidth - tip.offsetWidth - 6;
  const below = event.clientY + 18;
  tip.style.left = Math.max(6, Math.min(event.clientX + 14, room)) + "px";
  tip.style.top = (below + tip.offsetHeight > innerHeight ? event.clientY - tip.offsetHeight - 10 : below) + "px";
}

function hideTip() {
  tip.hidden = true;
  for (const cursor of document.querySelectorAll(".cursor")) cursor.hidden = true;
}
addEventListener("scroll", hideTip);

// The charts over time move their cursors together.
for (const plot of document.querySelectorAll(".plot")) {
  const points = JSON.parse(plot.dataset.hover || "[]");
  const cursors = plot.closest(".time") ? document.querySelectorAll(".time .cursor") : plot.querySelectorAll(".cursor");
  if (!points.length) continue;
  plot.onmouseleave = hideTip;
  plot.onpointerdown = plot.onpointermove = event => {
    const box = plot.getBoundingClientRect();
    const at = (event.clientX - box.left) / box.width;
    const [x, text] = points.reduce((a, b) => (Math.abs(b[0] - at) < Math.abs(a[0] - at) ? b : a));
    for (const cursor of cursors) {
      cursor.hidden = false;
      cursor.style.left = 100 * x + "%";
    }
    showTip(event, text);
  };
}

function openLinked() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}
addEventListener("hashchange", openLinked);
openLinked();

function duration(ns) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([size]) => ns >= size) || [1, "ns"];
  return Number((ns / size).toPrecision(3)) + unit;
}

// layOut gives each frame its parent and its left edge, in the units of the values.
function layOut(data) {
  const path = [];
  return data.frames.map(([depth, name, value, base]) => {
    const parent = path[depth - 1];
    const left = parent ? parent.next : 0;
    if (parent) parent.next += value;
    return (path[depth] = { depth, name: data.names[name], value, base, parent, left, next: left });
  });
}

// colour is by package, or in a differential graph red for growth and blue for shrinkage.
function colour(frame, diff, total) {
  if (diff) {
    const change = frame.value - frame.base;
    const strength = Math.min(1, 3 * Math.abs(change) / Math.max(frame.value, frame.base, total / 10));
    return [change > 0 ? 2 : 215, Math.round(95 * strength * strength)];
  }
  if (!frame.parent || /^(runtime|internal\/|syscall)/.test(frame.name)) return [215, 16];
  let hash = 0;
  for (const c of frame.name.match(/^([^[(]*\/)?[^.]*/)[0]) hash = (hash * 31 + c.codePointAt(0)) % 997;
  return [18 + (hash % 36), 66];
}

function startFlame(root) {
  const data = JSON.parse(root.querySelector("script").textContent);
  const frames = layOut(data);
  const total = frames[0].value || 1;
  const [box, search, reset, status] = [".frames", "input", ".tools button", "output"].map(s => root.querySelector(s));
  const share = value => (100 * value / total).toFixed(1) + "%";
  const found = frame => search.value !== "" && frame.name.toLowerCase().includes(search.value.toLowerCase());
  const under = (frame, test) => Boolean(frame) && (test(frame) || under(frame.parent, test));
  const describe = frame =>
    `${frame.name}\n${duration(frame.value)}, ${share(frame.value)} of all` + (data.diff ? `\nbase: ${duration(frame.base)}` : "");
  let focus = frames[0];

  function button(frame, left, width) {
    const element = document.createElement("button");
    const [hue, saturation] = colour(frame, data.diff, total);
    element.style.cssText = `top:${19 * frame.depth}px;left:${100 * left}%;width:${100 * width}%;--hue:${hue};--sat:${saturation}%`;
    element.setAttribute("aria-label", frame.name);
    if (width * box.clientWidth > 26) element.textContent = frame.name.replace(/^[\w.-]+\/([\w.-]+\/)*(?=[\w-]+\.)/, "");
    else element.tabIndex = -1;
    element.classList.toggle("found", found(frame));
    element.classList.toggle("above", frame.depth < focus.depth);
    element.onpointermove = event => showTip(event, describe(frame));
    element.onclick = () => draw(frame).focus({ preventScroll: true });
    return element;
  }

  // draw zooms to a frame and returns its element.
  function draw(to) {
    focus = to;
    const scale = focus.value || 1;
    const shown = new Map();
    for (let frame = focus; frame; frame = frame.parent) shown.set(frame, button(frame, 0, 1));
    for (const frame of frames) {
      if (frame.depth > focus.depth && shown.has(frame.parent) && frame.parent.depth >= focus.depth && frame.value / scale >= 0.001) {
        shown.set(frame, button(frame, (frame.left - focus.left) / scale, frame.value / scale));
      }
    }
    box.replaceChildren(...shown.values());
    // The box fits the frames that are wide enough to read; deeper slivers scroll.
    const depths = [...shown.keys()].filter(frame => frame.value / scale >= 0.02).map(frame => frame.depth);
    box.style.height = 19 * (Math.max(0, ...depths) + 2) + "px";
    reset.disabled = focus === frames[0];
    const matched = frames.reduce((sum, frame) => sum + (found(frame) && !under(frame.parent, found) ? frame.value : 0), 0);
    status.textContent = search.value ? `${share(matched)} matches` : reset.disabled ? "Click a frame to zoom in." : describe(focus);
    return shown.get(focus);
  }

  search.oninput = () => draw(focus);
  reset.onclick = () => draw(frames[0]);
  box.onpointerleave = hideTip;
  draw(focus);
}

for (const root of document.querySelectorAll(".flame")) {
  if (root.open) startFlame(root);
  else root.addEventListener("toggle", () => startFlame(root), { once: true });
}
