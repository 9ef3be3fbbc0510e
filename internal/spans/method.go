package spans

// # One span a row
//
// The columns of ClickHouse, Honeycomb, Datadog, Elastic and research data sets are known by name, in any case or punctuation.
// Name any other with --columns ROLE=COLUMN, and a time's unit after it:
//
//	perfcage analyze rows.csv --columns trace=tid,span=sid,parent=up,start=t0,duration=took:ms
//
// Each item gives: role; usual names; notes.
//   - trace, span, name: trace_id; span_id, id; span_name, resource, operation_name, name; needed
//   - start: start_time, start, timestamp, time; needed: a date, in UTC if it has no zone, or Unix time, whose size gives its
//     unit
//   - duration or end: duration_ms, elapsed; end_time; one is needed
//   - parent: parent_span_id, parent_id, or else the column that holds the ids of other rows; empty, 0, -1, null, N/A and root
//     mean none
//   - service or pod: service_name, service; pod_name; a pod's name loses the ending that Kubernetes gave it
//   - kind, status, error: span_kind; status_code; error, has_error, failed, success; a status may be OpenTelemetry's, HTTP's or
//     gRPC's, and a span with none that is understood has NoOutcome
//
// Other columns, and maps such as SpanAttributes, become attributes. A duration without a unit gets one from where children
// begin within their parents in the first 128 KiB, with a note; failing that, from a start in µs or ns. ClickHouse's is ns. If
// none of these tells, if two columns could play one role and differ, or if a spreadsheet has rounded the times, the file is
// refused and the column named.
//
// # Data quality
//
// The report opens with what was wrong with the input. In JSON the sentences are warnings and the counts are quality.
//
// Each item gives: found; done.
//   - Log lines, metrics or other JSON between spans: skipped; a span behind a log prefix is still read
//   - A trace that Tempo marks as partial, a reply with errors, a search that timed out or whose other pages are absent:
//     read, and counted as damage
//   - A CSV row with an open quote, too many cells or no trace id: left out as damage, and it takes no other row with it
//   - A record cut short or broken: left out, with its file and offset, and reading resumes at the next record. In an array, or
//     in the file's first record, the whole spans before the damage are kept
//   - Duplicates: equal in trace, id, service, name, start and length: counted once, as an error if any copy is
//   - No start or no end; the end before the start; a time of the wrong type: left out; the children go to the nearest timed
//     ancestor, and an error to the timed span with the same id
//   - A missing parent: the span becomes a root
//   - A cycle, or a span that is its own parent: cut at its earliest span
//   - Clock skew: a child starts before its parent, or a server span ends after its longer client span: reported with the
//     largest amount; times are shown as recorded, and causes go by lengths
//
// --summary builds no trees, so it does not look for the last three. A named file without spans is an error; one found in a
// folder is a warning.
//
// # Speed
//
// Two fuzz tests, FuzzScannerAgrees and FuzzReaders, hold the scanner and the parallel reading to the general reader.
