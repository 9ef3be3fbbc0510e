// Package spans reads span files into a compact, columnar [Store].
//
// Reading is a pipeline. One goroutine unwraps the inputs (unwrap.go) and cuts them into chunks. Workers
// parse whatever whole objects they find in each chunk, knowing nothing of what came before (scan_ahead.go),
// and learn the shapes of its records, in any format, to read the next ones faster (shape.go).
// One general reader walks the text from start to end (document.go, object.go) and, on reaching an
// offset where a worker's result begins, takes that result and jumps over it. A worker's wrong guess is
// therefore never used, and the outcome is the same on any number of cores; FuzzShapesAgree and FuzzReaders
// check that. Last, the rows are grouped by trace, rid of duplicates and laid out as trees (finish.go, link.go).
//
// # One span a row
//
// A column's role is told by its name, in any case or punctuation (rows_columns.go), unless [Columns] states
// it. A duration without a unit gets one from where children begin within their parents in the first 128 KiB.
// The file is refused, and the column named, if nothing tells the unit, if two columns could play one role
// and differ, or if a spreadsheet has rounded the times.
//
// # Damaged input
//
// Reading goes on past damage, and [Quality] accounts for it:
//
//   - Log lines and other JSON between spans are skipped.
//   - A broken record or CSV row is left out, and reading resumes at the next.
//   - A store's reply that says that it is partial is read, and counted as damage.
//   - Duplicates count once, as an error if any copy is one.
//   - A span without valid times is left out, and its children go to the nearest timed ancestor.
//   - A span whose parent is missing becomes a root, and a cycle is cut at its earliest span.
//   - Clock skew is reported, and times stay as they were recorded.
package spans
