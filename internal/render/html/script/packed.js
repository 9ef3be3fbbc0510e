// Draws the waterfalls that the page carries as data, as the template draws the others.

/** @type {TraceSet | undefined} */
let packedTraces;

/**
 * @param {Trace} trace
 * @param {number[]} row
 * @param {Span} span
 */
function packedSpanRow(trace, [service, className, depth, ...stretches], span) {
  const label = make("span", "label", make("small", "", trace.strings[service]), " ", make("b", "", trace.strings[span.name]));
  label.style.setProperty("--depth", String(depth));
  const track = make("span", "track");
  const bars = [0, span.took, ...stretches];
  for (let i = 0; i < bars.length; i += 2) {
    const bar = track.appendChild(make("i", ""));
    bar.style.setProperty("--a", String(span.at + bars[i]));
    bar.style.setProperty("--z", String(span.at + bars[i] + bars[i + 1]));
  }
  return make("button", "row " + trace.strings[className], label, track, make("span", "took", duration(span.took)));
}

/**
 * unpack draws the waterfall of that id, if there is one.
 * @param {string} id
 */
function unpack(id) {
  const holder = document.querySelector(".packed");
  if (!holder) return undefined;
  packedTraces ??= /** @type {TraceSet} */ (dataOf(holder));
  if (!Object.hasOwn(packedTraces.traces, id)) return undefined;
  const [packed, trace] = [packedTraces.traces[id], traceOf(packedTraces, id)];
  const root = make("details", "waterfall",
    make("summary", "", packed.title + " ", make("code", "", packed.id)),
    make("div", "row ruler", make("span", "track", make("span", ""), make("span", ""), make("span", ""))),
    ...packed.rows.map((row, i) => packedSpanRow(trace, row, trace.spans[i])),
    packed.note ? make("p", "note", packed.note) : "");
  root.id = id;
  // An operation's example goes under the table, so that its row has not moved when the reader goes back.
  if (id.startsWith("example-")) one(document, "#spans").append(root);
  else holder.before(root);
  startWaterfall(root, trace);
  return root;
}
