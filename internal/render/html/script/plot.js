// Reads a chart out under the pointer, or with the arrow keys. Charts over time move their cursors together.

/** @param {HTMLElement} plot */
function startPlot(plot) {
  /** @type {[at: number, text: string][]} */
  const points = JSON.parse(plot.dataset.hover || "[]");
  if (!points.length) return;
  const cursors = plot.closest(".time") ? all(plot.closest("section") ?? plot, ".time .cursor") : all(plot, ".cursor");
  let current = -1;

  /** @param {{clientX: number, clientY: number}} at */
  function show(at) {
    for (const cursor of cursors) {
      cursor.hidden = false;
      cursor.style.left = 100 * points[current][0] + "%";
    }
    showTip(at, points[current][1]);
  }

  plot.tabIndex = 0;
  plot.onmouseleave = plot.onblur = hideTip;
  plot.onpointerdown = plot.onpointermove = event => {
    const box = plot.getBoundingClientRect();
    const distances = points.map(([x]) => Math.abs(x - (event.clientX - box.left) / box.width));
    current = distances.indexOf(Math.min(...distances));
    show(event);
  };
  plot.onkeydown = event => {
    const to = movedBy(event, current, points.length, "ArrowLeft", "ArrowRight");
    if (to === undefined) return;
    current = to;
    const box = plot.getBoundingClientRect();
    show({ clientX: box.left + points[current][0] * box.width, clientY: box.top });
  };
}

for (const plot of all(document, ".plot")) startPlot(plot);
