// The panel of one span's details.

/**
 * Texts are places in the trace's list of strings, and pairs alternate keys and values.
 * @typedef {{at: number, took: number, critical?: number, kind?: number, message?: number, pairs?: number[], events?: SpanEvent[]}} Span
 * @typedef {{name: number, at: number, pairs?: number[]}} SpanEvent
 * @typedef {{start: string, length: number, view: number, strings: string[], spans: Span[]}} Trace
 */

/** @param {string[][]} facts */
function factList(facts) {
  return make("dl", "", ...facts.flatMap(([label, value]) => (value ? [make("dt", "", ...breakable(label)), make("dd", "", value)] : [])));
}

/**
 * @param {Trace} trace
 * @param {number[]} pairs
 */
function attributeList(trace, pairs) {
  return factList(pairs.flatMap((key, i) => (i % 2 ? [] : [[trace.strings[key], trace.strings[pairs[i + 1]] || "(empty)"]])));
}

/**
 * @param {Trace} trace
 * @param {Span} span
 * @param {HTMLElement} row
 */
function spanPanel(trace, span, row) {
  const critical = span.critical ?? 0;
  const panel = make("div", "span", factList([
    ["Span", one(row, ".label b").textContent ?? ""],
    ["Service", one(row, ".label small").textContent ?? ""],
    ["Kind", trace.strings[span.kind ?? 0]],
    ["Status", row.matches(".failed") ? "error" : "no error"],
    ["Message", trace.strings[span.message ?? 0]],
    ["Started", `${duration(span.at, 6)} into the trace` + (trace.start && `, which began at ${trace.start}`)],
    ["Ended", `${duration(span.at + span.took, 6)} into the trace`],
    ["Took", duration(span.took, 6)],
    ["Critical path", critical ? duration(critical) + " of its own time" : "none of its own time"],
  ]));
  if (span.pairs) panel.append(make("h4", "", "Attributes"), attributeList(trace, span.pairs));
  for (const event of span.events ?? []) {
    panel.append(make("h4", "", `Event at ${duration(event.at, 6)}: ${trace.strings[event.name]}`), attributeList(trace, event.pairs ?? []));
  }
  return panel;
}
