package promises

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// A document is every value of a JSON text by its path, such as .slos[0].observed.
type document map[string]any

// parseDocument keeps numbers as they are written, since a time in nanoseconds does not fit a float64.
func parseDocument(text string) (d document, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var root any
	if !json.Valid([]byte(text)) || decoder.Decode(&root) != nil {
		return nil, false
	}
	d = document{}
	d.add("", root)
	return d, true
}

func (d document) add(path string, value any) {
	d[path] = value
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			d.add(path+"."+name, field)
		}
	case []any:
		for i, item := range value {
			d.add(fmt.Sprintf("%s[%d]", path, i), item)
		}
	}
}

var index = regexp.MustCompile(`\[\d+\]`)

// fieldAt is a path without its indexes, such as .slos[].observed.
func fieldAt(path string) string { return index.ReplaceAllString(path, "[]") }

func jsonType(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	}
	return "null"
}
