// The panel of one span's details.

/**
 * Texts are places in the list of strings, and pairs alternate keys and values. packed.go writes the packed forms.
 * @typedef {{at: number, took: number, critical: number, name: number, kind: number, message: number, pairs: number[], events: SpanEvent[]}} Span
 * @typedef {{name: number, at: number, pairs: number[]}} SpanEvent
 * @typedef {{start: string, length: number, view: number, strings: string[], spans: Span[]}} Trace
 * @typedef {[number, number, number, number, number, number, number, ...number[][]]} PackedSpan
 * @typedef {{start: string, length: number, view: number, spans: PackedSpan[], id: string, title: string, note?: string, rows: number[][]}} PackedTrace
 * @typedef {{strings: string[], lists: number[][], traces: Record<string, PackedTrace>}} TraceSet
 */

/**
 * @param {TraceSet} set
 * @param {string} id
 * @returns {Trace}
 */
function traceOf({ strings, lists, traces }, id) {
  const spans = traces[id].spans.map(([at, took, critical, name, kind, message, list, ...events]) => ({
    at, took, critical, name, kind, message, pairs: lists[list],
    events: events.map(event => ({ name: event[0], at: event[1], pairs: lists[event[2]] })),
  }));
  return { ...traces[id], strings, spans };
}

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
  const parent = row.matches(".orphan") ? "is not among the spans" : row.matches(".async") ? "did not wait for it" : "";
  const panel = make("div", "span", factList([
    ["Span", trace.strings[span.name]],
    ["Service", one(row, ".label small").textContent ?? ""],
    ["Kind", trace.strings[span.kind]],
    ["Parent", parent],
    ["Status", row.matches(".failed") ? "error" : "no error"],
    ["Message", trace.strings[span.message]],
    ["Started", `${duration(span.at, 6)} into the trace` + (trace.start && `, which began at ${trace.start}`)],
    ["Ended", `${duration(span.at + span.took, 6)} into the trace`],
    ["Took", duration(span.took, 6)],
    ["Critical path", span.critical ? duration(span.critical) + " of its own time" : "none of its own time"],
  ]));
  if (span.pairs.length) panel.append(make("h4", "", "Attributes"), attributeList(trace, span.pairs));
  for (const event of span.events) {
    panel.append(make("h4", "", `Event at ${duration(event.at, 6)}: ${trace.strings[event.name]}`), attributeList(trace, event.pairs));
  }
  return panel;
}
