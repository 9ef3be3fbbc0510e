// Opens a waterfall's spans, and follows links to a waterfall and to the span that they are about.

/**
 * @param {HTMLElement} root
 * @param {Trace} trace
 */
function startWaterfall(root, trace) {
  const rows = all(root, "button.row");
  const show = startZoom(root, trace, rows);
  rove(rows);
  rows.forEach((row, i) => {
    const span = trace.spans[i];
    /** @type {HTMLElement | undefined} */
    let panel;

    /** @param {boolean} open */
    function toggle(open) {
      panel?.remove();
      row.ariaExpanded = String(open);
      if (!open) return row.focus();
      panel = spanPanel(trace, span, row);
      panel.append(make("div", "tools", makeButton("Zoom to this span", () => show(span.at - span.took / 20, span.took * 1.1))));
      panel.onkeydown = closeOnEscape;
      row.after(panel);
      panel.scrollIntoView({ block: "nearest" });
    }

    /** @param {KeyboardEvent} event */
    function closeOnEscape(event) {
      if (event.key === "Escape") toggle(false);
    }

    row.title = trace.strings[span.name];
    row.ariaExpanded = "false";
    row.onclick = () => toggle(row.ariaExpanded !== "true");
    row.onkeydown = closeOnEscape;
    // The span that a link leads to must be in view, though it may come long after the request.
    row.addEventListener("revealed", () => show(0, span.at + span.took / 2 > trace.view ? trace.length : trace.view));
  });
}

/**
 * @param {string} hash
 * @param {string} [span] its place in the waterfall
 */
function reveal(hash, span) {
  const target = document.getElementById(hash.slice(1)) ?? unpack(hash.slice(1));
  if (!(target instanceof HTMLDetailsElement)) return;
  target.open = true;
  const row = all(target, "button.row")[Number(span)];
  if (!row) {
    if (!target.contains(document.activeElement)) target.scrollIntoView();
    return;
  }
  for (const other of all(document, ".row.blamed")) other.classList.remove("blamed");
  row.classList.add("blamed");
  row.dispatchEvent(new Event("revealed"));
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
}

for (const root of all(document, ".waterfall")) startWaterfall(root, traceOf(/** @type {TraceSet} */ (dataOf(root)), root.id));
// A table draws its links as they are needed, so one listener serves them all.
document.addEventListener("click", event => {
  const link = event.target instanceof Element && event.target.closest("a[data-span]");
  if (!(link instanceof HTMLElement)) return;
  event.preventDefault(); // the browser's own jump would undo the focus
  location.hash = link.getAttribute("href") ?? "";
  reveal(location.hash, link.dataset.span);
});
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
