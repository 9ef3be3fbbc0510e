// Opens a waterfall's spans, and follows links to a waterfall and to the span that they are about.

/** @param {HTMLElement} root */
function startWaterfall(root) {
  const trace = /** @type {Trace} */ (dataOf(root));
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

    row.ariaExpanded = "false";
    row.onclick = () => toggle(row.ariaExpanded !== "true");
    row.onkeydown = closeOnEscape;
  });
}

/**
 * @param {string} hash
 * @param {string} [span] its place in the waterfall
 */
function reveal(hash, span) {
  const target = document.getElementById(hash.slice(1));
  if (!(target instanceof HTMLDetailsElement)) return;
  target.open = true;
  const rows = all(target, "button.row");
  const row = rows[Number(span)];
  if (!row) return;
  for (const other of rows) other.classList.toggle("blamed", other === row);
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "center" });
}

for (const root of all(document, ".waterfall")) startWaterfall(root);
for (const link of all(document, "a[data-span]")) {
  link.onclick = event => {
    event.preventDefault(); // the browser's own jump would undo the focus
    location.hash = link.getAttribute("href") ?? "";
    reveal(location.hash, link.dataset.span);
  };
}
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
