package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfcage/perfcage/internal/text"
)

// An Entry is one key of a mapping whose keys the user chooses.
type Entry struct {
	Key   string
	Value Value
}

type pair struct{ key, value *yaml.Node }

func (v Value) childPath(key string) string {
	if v.path == "" {
		return key
	}
	return v.path + "." + key
}

// pairs returns a mapping's own keys in order, then those that "<<" merges in and it lacks.
func (v Value) pairs(n *yaml.Node) []pair {
	var all []pair
	var merged []*yaml.Node
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), n.Content[i+1]
		first, repeated := seen[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			v.file.add(key.Line, v.path, "a key must be plain text; put quotes around a value that starts with {{")
		case key.ShortTag() == "!!merge" && resolve(value).Kind == yaml.SequenceNode:
			merged = append(merged, resolve(value).Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case repeated:
			v.file.add(key.Line, v.childPath(key.Value), fmt.Sprintf("already set on line %d; keep one of the two", first))
		default:
			seen[key.Value] = key.Line
			all = append(all, pair{key, value})
		}
	}
	for _, source := range merged {
		if resolve(source).Kind != yaml.MappingNode {
			v.file.add(source.Line, v.childPath("<<"), "only keys and values can be merged, as in <<: *defaults")
			continue
		}
		for _, p := range v.pairs(resolve(source)) {
			if _, repeated := seen[p.key.Value]; !repeated {
				seen[p.key.Value] = p.key.Line
				all = append(all, p)
			}
		}
	}
	return all
}

func (v Value) mapping(want string) []pair {
	if !v.IsSet() {
		return nil
	}
	if !v.IsMap() {
		v.mismatch(want)
		return nil
	}
	return v.pairs(v.node)
}

// Entries returns a mapping's keys and values in the file's order.
func (v Value) Entries() []Entry {
	var entries []Entry
	for _, p := range v.mapping(`"name: value" pairs`) {
		entries = append(entries, Entry{p.key.Value, v.file.value(p.value, v.childPath(p.key.Value), p.key.Line)})
	}
	return entries
}

// Fields is a mapping with a fixed set of keys.
type Fields struct {
	parent Value
	known  []string
	values map[string]Value
}

// Fields reads a mapping that may hold the known keys and no other. A misspelt key is a mistake,
// but is then read as the key that was meant, so that it neither hides nor causes other mistakes.
func (v Value) Fields(known ...string) Fields { return v.FieldsWithHints(nil, known...) }

// FieldsWithHints is Fields with advice for keys that people expect from other tools. A hint that
// is a known key stands for "did you mean"; one of several words is shown as it is.
func (v Value) FieldsWithHints(hints map[string]string, known ...string) Fields {
	fields := Fields{parent: v, known: known, values: map[string]Value{}}
	take := func(key string, p pair) { fields.values[key] = v.file.value(p.value, v.childPath(key), p.key.Line) }
	var unknown []pair
	for _, p := range v.mapping("keys and values (" + strings.Join(known, ", ") + ")") {
		if slices.Contains(known, p.key.Value) {
			take(p.key.Value, p)
		} else if !strings.HasPrefix(p.key.Value, "x-") {
			unknown = append(unknown, p)
		}
	}
	for _, p := range unknown {
		key := p.key.Value
		advice := hints[key]
		if !slices.Contains(known, advice) && !strings.Contains(advice, " ") {
			advice = text.Nearest(key, known)
		}
		before, _, tight := strings.Cut(key, ":")
		switch {
		case tight && slices.Contains(known, before):
			v.file.unread[v.childPath(before)] = true
			advice = "put a space after the colon"
		case slices.Contains(known, advice):
			if _, taken := fields.values[advice]; !taken {
				take(advice, p)
			}
			advice = fmt.Sprintf("did you mean %q?", advice)
		case advice == "" && v.node.Style&yaml.FlowStyle != 0 && isNull(p.value):
			advice = "inside {...} a comma ends the value before it; leave the comma out of a number, and put quotes around text"
		case advice == "":
			advice = "the keys here are " + strings.Join(known, ", ")
		}
		v.file.add(p.key.Line, v.childPath(key), "unknown key; "+advice)
	}
	return fields
}

// Get returns the value of a known key, which may be unset.
func (f Fields) Get(key string) Value {
	if !slices.Contains(f.known, key) {
		panic("yamlfile: " + key + " is not among the known keys")
	}
	if v, ok := f.values[key]; ok {
		return v
	}
	return Value{file: f.parent.file, path: f.parent.childPath(key), line: f.parent.line}
}

// Need is Get, and records a mistake when the mapping is there and the key is unset.
func (f Fields) Need(key string) Value {
	v := f.Get(key)
	if !v.IsSet() && f.parent.IsMap() {
		v.Errorf("is required")
	}
	return v
}
