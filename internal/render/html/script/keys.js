// Moves through a list with the keyboard.

/**
 * movedBy is the place that a key leads to, or undefined for a key that is left to the browser.
 * @param {KeyboardEvent} event
 * @param {number} at
 * @param {number} length
 * @param {string} back
 * @param {string} forward
 */
function movedBy(event, at, length, back, forward) {
  /** @type {number | undefined} */
  const to = { [back]: at - 1, [forward]: at + 1, Home: 0, End: length - 1 }[event.key];
  if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(to, length - 1));
}

/**
 * rove makes the items one stop for Tab, within which the arrows move.
 * @param {HTMLElement[]} items
 */
function rove(items) {
  items.forEach((item, i) => {
    item.tabIndex = i === 0 ? 0 : -1;
    item.addEventListener("focus", () => {
      for (const other of items) other.tabIndex = other === item ? 0 : -1;
    });
    item.addEventListener("keydown", event => {
      const to = movedBy(event, i, items.length, "ArrowUp", "ArrowDown");
      if (to !== undefined) items[to].focus();
    });
  });
}
