package promises

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// A difference is a value that a release gave and today does not.
type difference struct {
	path        string
	was, is     any
	explanation bool // as against a verdict or a figure
}

func (d difference) String() string {
	return fmt.Sprintf("%s was %.300s, is %.300s", d.path, compact(d.was), compact(d.is))
}

func compact(value any) []byte {
	text, _ := json.Marshal(value) // it came from JSON
	return text
}

// explanations are the fields that say why, or how sure, in place of what.
var explanations = []string{
	"causes", "markers", "shift", "hints", "examples", "evidence", "n_needed",
	"reasons", "warnings", "notes", "note", "why", "limit_text", "design",
}

func explains(path, name string, value any) bool {
	// The figure that an SLO allows is also called limit, and one summary is a switch.
	_, isText := value.(string)
	inRunFile := strings.HasPrefix(path+".", ".run.")
	return !inRunFile && (slices.Contains(explanations, name) || isText && (name == "summary" || name == "limit"))
}

// differences compares two decoded documents. Today's may have more fields, and other folders.
func differences(path string, was, is any, explanation bool) (found []difference) {
	switch was := was.(type) {
	case map[string]any:
		if is, ok := is.(map[string]any); ok {
			for _, name := range slices.Sorted(maps.Keys(was)) {
				value, present := is[name]
				at, explanation := path+"."+name, explanation || explains(path, name, was[name])
				if !present {
					found = append(found, difference{at, was[name], "(missing)", explanation})
				} else if name != "dir" {
					found = append(found, differences(at, was[name], value, explanation)...)
				}
			}
			return found
		}
	case []any:
		if is, ok := is.([]any); ok && len(is) == len(was) {
			for i := range was {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), was[i], is[i], explanation)...)
			}
			return found
		}
	case json.Number:
		if is, ok := is.(json.Number); ok && sameNumber(was, is) {
			return nil
		}
	default:
		if was == is {
			return nil
		}
	}
	return []difference{{path, was, is, explanation}}
}

// sameNumber is exact for whole numbers. A fraction's last digits depend on whether the processor
// fuses a multiplication with an addition.
func sameNumber(a, b json.Number) bool {
	if !strings.ContainsAny(string(a+b), ".eE") {
		return a == b
	}
	x, _ := a.Float64()
	y, _ := b.Float64()
	return math.Abs(x-y) <= 1e-9*math.Abs(x)
}
