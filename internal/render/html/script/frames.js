// A flame graph's frames: their places, their colours and those that match a search.

/**
 * @typedef {{names: string[], frames: number[][], diff: boolean}} Flame
 * @typedef {{depth: number, name: string, value: number, base: number, parent?: Frame, left: number, next: number}} Frame
 */

/**
 * layOut gives each frame its parent and its left edge, in the units of the values.
 * @param {Flame} data
 */
function layOut(data) {
  /** @type {Frame[]} */
  const path = [];
  return data.frames.map(([depth, name, value, base]) => {
    const parent = path[depth - 1];
    const left = parent ? parent.next : 0;
    if (parent) parent.next += value;
    path[depth] = { depth, name: data.names[name], value, base, parent, left, next: left };
    return path[depth];
  });
}

/**
 * frameColour is by package, or in a differential graph red for growth and blue for shrinkage.
 * @param {Frame} frame
 * @param {boolean} diff
 * @param {number} total
 */
function frameColour(frame, diff, total) {
  if (diff) {
    const change = frame.value - frame.base;
    const strength = Math.min(1, (3 * Math.abs(change)) / Math.max(frame.value, frame.base, total / 10));
    return [change > 0 ? 2 : 215, Math.round(95 * strength * strength)];
  }
  if (!frame.parent || /^(runtime|internal\/|syscall)/.test(frame.name)) return [215, 16];
  let hash = 0;
  for (const c of frame.name.match(/^([^[(]*\/)?[^.]*/)?.[0] ?? "") hash = (hash * 31 + c.charCodeAt(0)) % 997;
  return [18 + (hash % 36), 66];
}

/**
 * matchFrames totals the functions whose names hold the text, the largest first. Time under two
 * matching frames counts once.
 * @param {Frame[]} frames
 * @param {string} text
 */
function matchFrames(frames, text) {
  const found = new Set(frames.filter(frame => text && frame.name.toLowerCase().includes(text.toLowerCase())));
  /** @type {Map<string, {value: number, widest: Frame}>} */
  const functions = new Map();
  let total = 0;
  for (const frame of found) {
    const callers = [];
    for (let above = frame.parent; above; above = above.parent) if (found.has(above)) callers.push(above.name);
    if (!callers.length) total += frame.value;
    if (callers.includes(frame.name)) continue;
    const { value, widest } = functions.get(frame.name) ?? { value: 0, widest: frame };
    functions.set(frame.name, { value: value + frame.value, widest: frame.value > widest.value ? frame : widest });
  }
  return { found, total, functions: [...functions.values()].sort((a, b) => b.value - a.value) };
}
