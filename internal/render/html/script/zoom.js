// A waterfall's view of time. The style sheet places the bars from --from and --length.

/**
 * startZoom adds the controls, and returns the function that shows a stretch of the trace.
 * @param {HTMLElement} root
 * @param {Trace} trace
 * @param {HTMLElement[]} rows
 */
function startZoom(root, trace, rows) {
  let [from, length] = [0, trace.view];
  const ticks = all(root, ".ruler .track span");

  /**
   * @param {number} start
   * @param {number} width
   */
  function show(start, width) {
    length = Math.min(Math.max(width, 100), trace.length);
    from = Math.max(0, Math.min(start, trace.length - length));
    root.style.setProperty("--from", String(from));
    root.style.setProperty("--length", String(length));
    const digits = 3 + Math.floor(Math.log10((from + length) / length));
    ticks.forEach((tick, i) => (tick.textContent = duration(from + (length * i) / (ticks.length - 1), digits)));
    trace.spans.forEach((span, i) => {
      rows[i].classList.toggle("earlier", span.at < from);
      rows[i].classList.toggle("later", span.at + span.took > from + length + 1);
      // A span that begins past the view has no bar, and says where it is instead.
      one(rows[i], ".track").dataset.from = span.at > from + length ? `starts at ${duration(span.at)} ` : "";
    });
  }

  /** @type {[key: string, label: string, action: () => void][]} */
  const moves = [
    ["+", "Zoom in", () => show(from + length / 4, length / 2)],
    ["-", "Zoom out", () => show(from - length / 2, length * 2)],
    ["ArrowLeft", "Earlier", () => show(from - length / 4, length)],
    ["ArrowRight", "Later", () => show(from + length / 4, length)],
    ["0", "Whole trace", () => show(0, trace.length)],
  ];
  if (trace.view < trace.length) moves.push(["1", "The request", () => show(0, trace.view)]);
  one(root, "summary").after(make("div", "tools", ...moves.map(([, label, action]) => makeButton(label, action))));
  root.addEventListener("keydown", event => {
    const move = moves.find(([key]) => key === event.key);
    if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move[2]();
  });
  show(0, trace.view);
  return show;
}
