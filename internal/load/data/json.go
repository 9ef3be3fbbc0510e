package data

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
)

// maxKeys keeps a file whose objects are keyed by their data from making a vast, empty table.
const maxKeys = 1000

// readJSON reads objects one after another, as in JSON Lines, or in one array. Their keys are the
// columns. A cell is a string's text, or any other value as compact JSON.
func readJSON(content []byte, wanted []string) (*Table, *lineError) {
	in := json.NewDecoder(bytes.NewReader(content))
	// lineAfter is the line of the first thing at or after offset that could start a value.
	lineAfter := func(offset int64) int {
		rest := bytes.TrimLeft(content[offset:], ", \t\n")
		return 1 + bytes.Count(content[:len(content)-len(rest)], []byte("\n"))
	}
	inArray := bytes.TrimSpace(content)[0] == '['
	if inArray {
		_, _ = in.Token()
	}
	table := &Table{}
	for in.More() {
		start := in.InputOffset()
		var object map[string]json.RawMessage
		if err := in.Decode(&object); err != nil || object == nil {
			return nil, errorAt(lineAfter(start), "%s", describe(err))
		}
		keys := slices.Sorted(maps.Keys(object))
		if problem := table.add(keys, object, wanted); problem != nil {
			problem.line = lineAfter(start)
			return nil, problem
		}
	}
	end := in.InputOffset()
	if rest := string(bytes.TrimSpace(content[end:])); inArray && rest != "]" || !inArray && rest != "" {
		return nil, errorAt(lineAfter(end), "the brackets do not match; is the file cut short?")
	}
	for i, row := range table.Rows {
		table.Rows[i] = append(row, make([]string, len(table.Columns)-len(row))...)
	}
	return table, nil
}

func (t *Table) add(keys []string, object map[string]json.RawMessage, wanted []string) *lineError {
	row := make([]string, len(t.Columns))
	for _, key := range keys {
		if i := slices.Index(t.Columns, key); i >= 0 {
			row[i] = cell(object[key])
		} else if len(t.Columns) == maxKeys {
			return errorAt(0, "more than %d different keys", maxKeys)
		} else {
			t.Columns, row = append(t.Columns, key), append(row, cell(object[key]))
		}
	}
	for _, name := range wanted {
		if i := t.Column(name); i < 0 || object[t.Columns[i]] == nil {
			return noColumn(0, name, keys)
		}
	}
	t.Rows = append(t.Rows, row)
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
