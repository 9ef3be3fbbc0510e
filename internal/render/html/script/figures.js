// Prints figures as the rest of the page does, and ranks printed ones.

/** @type {Record<string, number | undefined>} */
const unitSizes = {
  "µs": 1e3, ms: 1e6, s: 1e9,
  K: 2 ** 10, M: 2 ** 20, G: 2 ** 30, T: 2 ** 40,
};

/**
 * @param {number} ns
 * @param {number} [digits]
 */
function duration(ns, digits = 3) {
  const unit = ["s", "ms", "µs"].find(name => Math.abs(ns) >= (unitSizes[name] ?? 1)) ?? "ns";
  return Number((ns / (unitSizes[unit] ?? 1)).toPrecision(digits)) + unit;
}

/**
 * magnitude is the size of the first figure in a cell, such as 1,200, -5% or 1.5ms, if it has one.
 * @param {string} text
 */
function magnitude(text) {
  const figure = text.replaceAll(",", "").match(/(-?\d[\d.]*)([a-zµ]*)/i);
  return figure ? Number(figure[1]) * (unitSizes[figure[2]] ?? 1) : undefined;
}
