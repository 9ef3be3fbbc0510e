// Draws flame graphs, which zoom and can be searched.

const frameHeight = 19;
const listedMatches = 10;

/** @param {HTMLElement} root */
function startFlame(root) {
  const data = /** @type {Flame} */ (dataOf(root));
  const frames = layOut(data);
  const total = frames[0].value || 1;
  const [box, status, list] = [one(root, ".frames"), make("output", "note"), make("ol", "matches")];
  const search = makeSearch("Find a function");
  const reset = makeButton("Reset zoom", () => zoom(frames[0]));
  const clear = makeButton("Clear search", () => {
    search.value = "";
    find();
    search.focus();
  });
  let [focus, matches] = [frames[0], matchFrames(frames, "")];

  /** @param {number} value */
  const amount = value => `${duration(value)}, ${((100 * value) / total).toFixed(1)}% of this profile`;
  /** @param {Frame} frame */
  const describe = frame => `${frame.name}\n${amount(frame.value)}` + (data.diff ? `\nbase: ${duration(frame.base)}` : "");

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   */
  function button(frame, left, width) {
    const readable = width * box.clientWidth > 26;
    const element = makeButton(readable ? frame.name.replace(/^[\w.-]+\/([\w.-]+\/)*(?=[\w-]+\.)/, "") : "", () => zoom(frame));
    const [hue, saturation] = frameColour(frame, data.diff, total);
    element.style.cssText = `top:${frameHeight * frame.depth}px;left:${100 * left}%;width:${100 * width}%;--hue:${hue};--sat:${saturation}%`;
    element.ariaLabel = frame.name;
    element.classList.toggle("found", matches.found.has(frame));
    element.classList.toggle("above", frame.depth < focus.depth);
    element.onpointermove = event => showTip(event, describe(frame));
    element.onfocus = () => {
      const { x, y } = element.getBoundingClientRect();
      if (element.matches(":focus-visible")) showTip({ clientX: x, clientY: y + 6 }, describe(frame));
    };
    element.onblur = hideTip;
    return element;
  }

  // draw returns the element of the frame in focus.
  function draw() {
    const scale = focus.value || 1;
    /** @type {Map<Frame | undefined, HTMLElement>} */
    const shown = new Map();
    for (let frame = /** @type {Frame | undefined} */ (focus); frame; frame = frame.parent) shown.set(frame, button(frame, 0, 1));
    let deepest = focus.depth;
    for (const frame of frames) {
      if (frame.depth <= focus.depth || !shown.has(frame.parent) || frame.value / scale < 0.001) continue;
      shown.set(frame, button(frame, (frame.left - focus.left) / scale, frame.value / scale));
      if (frame.value / scale >= 0.02) deepest = Math.max(deepest, frame.depth);
    }
    const elements = frames.flatMap(frame => shown.get(frame) ?? []);
    box.replaceChildren(...elements);
    rove(elements);
    // The box fits the frames that are wide enough to read; deeper slivers scroll.
    box.style.height = frameHeight * (deepest + 2) + "px";
    reset.disabled = focus === frames[0];
    clear.disabled = !search.value;
    const count = matches.functions.length;
    if (!search.value) status.textContent = reset.disabled ? "Choose a frame to zoom in." : describe(focus);
    else if (!count) status.textContent = "No function matches.";
    else status.textContent = `${count} ${count === 1 ? "function matches" : "functions match"}: ${amount(matches.total)}`;
    return shown.get(focus);
  }

  /** @param {Frame} to */
  function zoom(to) {
    focus = to;
    draw()?.focus({ preventScroll: true });
  }

  function find() {
    matches = matchFrames(frames, search.value);
    list.replaceChildren(...matches.functions.slice(0, listedMatches).map(({ value, widest }) =>
      make("li", "", makeButton(widest.name, () => zoom(widest)), " ", make("span", "note", amount(value)))));
    if (matches.functions.length > listedMatches) list.append(make("li", "note", `and ${matches.functions.length - listedMatches} more`));
    draw();
  }

  search.oninput = find;
  box.onpointerleave = hideTip;
  box.before(make("div", "tools", reset, search, clear, status), list);
  draw();
}

for (const root of all(document, ".flame")) {
  if (root.hasAttribute("open")) startFlame(root);
  else root.addEventListener("toggle", () => startFlame(root), { once: true });
}
