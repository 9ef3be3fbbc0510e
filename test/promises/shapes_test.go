package promises

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// optional ends the line of a field that may be left out.
const optional = " optional"

// typeFields lists the path and JSON type of everything in a Go type, as encoding/json writes it.
// A type inside itself is not entered again.
func typeFields(path string, of reflect.Type, within ...reflect.Type) []string {
	switch kind := of.Kind(); {
	case kind == reflect.Pointer:
		return typeFields(path, of.Elem(), within...)
	case kind == reflect.String, of.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return []string{path + " string"}
	case reflect.PointerTo(of).Implements(reflect.TypeFor[json.Marshaler]()):
		return []string{path + " unknown"}
	case kind == reflect.Bool:
		return []string{path + " boolean"}
	case kind == reflect.Float32, kind == reflect.Float64:
		return []string{path + " number"}
	case kind == reflect.Slice, kind == reflect.Array:
		return append([]string{path + " array"}, typeFields(path+"[]", of.Elem(), within...)...)
	case kind == reflect.Map:
		return append([]string{path + " object"}, typeFields(path+".*", of.Elem(), within...)...)
	case kind == reflect.Struct:
		return append([]string{path + " object"}, structFields(path, of, within)...)
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return []string{path + " integer"}
	}
	return []string{path + " unknown"}
}

func structFields(path string, of reflect.Type, within []reflect.Type) (lines []string) {
	if slices.Contains(within, of) {
		return nil
	}
	for field := range of.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" || !field.IsExported() && !field.Anonymous {
			continue
		}
		if field.Anonymous && name == "" {
			lines = append(lines, typeFields(path, field.Type, append(within, of)...)[1:]...)
			continue
		}
		if strings.Contains(options, "string") {
			field.Type = reflect.TypeFor[string]()
		}
		inner := typeFields(path+"."+cmp.Or(name, field.Name), field.Type, append(within, of)...)
		if strings.Contains(options, "omit") {
			inner[0] += optional
		}
		lines = append(lines, inner...)
	}
	return lines
}

// valueFields lists the path and JSON type of everything in a decoded document. It enters a report
// only as far as the verdict: the rest differs from run to run, and typeFields lists it.
func valueFields(path string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		lines := []string{path + " object"}
		_, isReport := value["load"]
		for name, field := range value {
			if !isReport || name == "verdict" || name == "scenario" {
				lines = append(lines, valueFields(path+"."+name, field)...)
			}
		}
		return lines
	case []any:
		lines := []string{path + " array"}
		for _, item := range value {
			lines = append(lines, valueFields(path+"[]", item)...)
		}
		return lines
	case string:
		return []string{path + " string"}
	case json.Number:
		return []string{path + " number"}
	case bool:
		return []string{path + " boolean"}
	}
	return nil
}

// decode keeps numbers as they are written, since a time in nanoseconds does not fit a float64.
func decode(t *testing.T, document string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	must(t, decoder.Decode(&value))
	return value
}
