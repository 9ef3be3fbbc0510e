package data

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-faster/jx"

	"github.com/perfcage/perfcage/internal/text"
)

// maxKeys keeps a file whose objects are keyed by their data from making a vast, empty table.
const maxKeys = 1000

// readJSON reads objects one after another, as in JSON Lines, or in one array. Their keys are the
// columns. A cell is a string's text, or any other value as compact JSON. Like readCSV, it packs
// the rows over content.
func readJSON(content []byte, wanted []string) (*Table, []byte, *lineError) {
	if problem := unwrap(content, wanted); problem != nil {
		return nil, nil, problem
	}
	in := json.NewDecoder(bytes.NewReader(content))
	// Lines are counted before they are overwritten: content[passed] is on this line.
	line, passed := 1, int64(0)
	// lineAfter is the line of the first thing at or after offset that could start a value.
	lineAfter := func(offset int64) int {
		rest := bytes.TrimLeft(content[offset:], ", \t\n")
		return line + bytes.Count(content[passed:len(content)-len(rest)], []byte("\n"))
	}
	inArray := bytes.TrimSpace(content)[0] == '['
	if inArray {
		_, _ = in.Token()
	}
	rows, packed := objectRows{table: &Table{}, index: map[string]int{}}, content[:0]
	var object map[string]json.RawMessage
	for in.More() {
		start := in.InputOffset()
		clear(object)
		if err := in.Decode(&object); err != nil || object == nil {
			return nil, nil, errorAt(lineAfter(start), "%s", describe(err))
		}
		if problem := rows.next(object, wanted); problem != nil {
			problem.line = lineAfter(start)
			return nil, nil, problem
		}
		line += bytes.Count(content[passed:in.InputOffset()], []byte("\n"))
		passed = in.InputOffset()
		packed = packSparseRow(packed, rows.columns, rows.cells)
	}
	end := in.InputOffset()
	if rest := string(bytes.TrimSpace(content[end:])); inArray && rest != "]" || !inArray && rest != "" {
		return nil, nil, errorAt(lineAfter(end), "the brackets do not match; is the file cut short?")
	}
	return rows.table, packed, nil
}

// unwrap is for a file that is one object, as an API exports rows: {"users": [...]}. If that object lacks a
// wanted key, it blanks all but the list whose objects have them. The lines keep their numbers.
func unwrap(content []byte, wanted []string) *lineError {
	if len(wanted) == 0 || jx.DecodeBytes(content).Next() != jx.Object {
		return nil
	}
	if jx.DecodeBytes(content).Validate() != nil || hasKeys(content, wanted) {
		return nil
	}
	var names []string
	var rows, anyRows []byte
	var search func(in *jx.Decoder, key []byte) error
	search = func(in *jx.Decoder, key []byte) error {
		if in.Next() == jx.Object {
			return in.ObjBytes(search)
		}
		value, err := in.Raw()
		if err == nil && value[0] == '[' && startsAsJSON.Match(value) {
			if anyRows = value; hasKeys(value[1:], wanted) {
				names, rows = append(names, string(key)), value
			}
		}
		return err
	}
	_ = search(jx.DecodeBytes(content), nil) // it is valid
	if len(names) > 1 {
		return errorAt(1, "each of %s could be the rows; keep one list", text.Safe(text.List(names, 4)))
	}
	if rows == nil {
		rows = anyRows // whose keys the error will list
	}
	start := cap(content) - cap(rows)
	for i := 0; i < len(content) && rows != nil; i++ {
		if content[i] != '\n' && (i < start || i >= start+len(rows)) {
			content[i] = ' '
		}
	}
	return nil
}

// hasKeys reports whether the object that content starts with has them all.
func hasKeys(content []byte, wanted []string) bool {
	var keys []string
	_ = jx.DecodeBytes(content).Obj(func(in *jx.Decoder, key string) error {
		keys = append(keys, key)
		return in.Skip()
	})
	return !slices.ContainsFunc(wanted, func(name string) bool { return find(keys, name) < 0 })
}

// objectRows turns objects into rows, giving the table a column for each new key.
type objectRows struct {
	table *Table
	index map[string]int // of table.Columns

	// The latest row, in the order of its keys.
	keys, cells []string
	columns     []int
}

func (r *objectRows) next(object map[string]json.RawMessage, wanted []string) *lineError {
	t := r.table
	r.keys, r.cells, r.columns = slices.AppendSeq(r.keys[:0], maps.Keys(object)), r.cells[:0], r.columns[:0]
	slices.Sort(r.keys)
	for _, key := range r.keys {
		if _, known := r.index[key]; !known {
			if len(t.Columns) == maxKeys {
				return errorAt(0, "more than %d different keys", maxKeys)
			}
			r.index[key] = len(t.Columns)
			t.Columns = append(t.Columns, key)
		}
		r.columns, r.cells = append(r.columns, r.index[key]), append(r.cells, cell(object[key]))
	}
	for _, name := range wanted {
		if i := t.Column(name); i < 0 || object[t.Columns[i]] == nil {
			return noColumn(0, name, r.keys)
		}
	}
	return nil
}

func cell(value json.RawMessage) string {
	var s string
	if value[0] == '"' && json.Unmarshal(value, &s) == nil {
		return s
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // the decoder has checked it
	return compact.String()
}

func describe(err error) string {
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return "not JSON: " + syntax.Error()
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return "the object does not end; is the file cut short?"
	}
	return `each row must be an object, such as {"id": 7}`
}
