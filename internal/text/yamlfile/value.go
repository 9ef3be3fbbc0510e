package yamlfile

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfcage/perfcage/internal/text/redact"
)

// A Value is one field of a file. It may be unset, which means left out or blank, and then every
// method returns the zero value. Only a blank number, switch or parsed value is a mistake.
type Value struct {
	file *File
	node *yaml.Node // nil when left out; never an alias
	path string
	line int
}

func (f *File) value(n *yaml.Node, path string, line int) Value {
	f.lines[path] = line
	v := Value{file: f, node: resolve(n), path: path, line: line}
	if tag := v.node.Tag; strings.HasPrefix(tag, "!") && !strings.HasPrefix(tag, "!!") && tag != "!" {
		v.Errorf("the tag %s means nothing here; put quotes around a value that starts with !", tag)
	}
	return v
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode && n.Alias != nil {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// IsSet reports whether the file gives a value.
func (v Value) IsSet() bool { return v.node != nil && !isNull(v.node) }

// IsBlank reports whether the file has the key with nothing, or null, after it.
func (v Value) IsBlank() bool { return v.node != nil && isNull(v.node) }

// IsMap reports whether the value is a mapping.
func (v Value) IsMap() bool { return v.IsSet() && v.node.Kind == yaml.MappingNode }

// IsList reports whether the value is a sequence.
func (v Value) IsList() bool { return v.IsSet() && v.node.Kind == yaml.SequenceNode }

// Line returns the line of the value's key, or of its parent when it is left out.
func (v Value) Line() int { return v.line }

// Path returns the field's path, such as "processes[0].ready".
func (v Value) Path() string { return v.path }

// Errorf records a mistake in the value, unless it already has one.
func (v Value) Errorf(format string, args ...any) {
	if !v.file.unread[v.path] {
		v.file.unread[v.path] = true
		v.file.add(v.line, v.path, fmt.Sprintf(format, args...))
	}
}

func (v Value) mismatch(want string) {
	switch {
	case v.IsMap():
		v.Errorf("want %s, not keys and values; put quotes around text that holds \": \" or starts with {", want)
	case v.IsList():
		v.Errorf("want %s, not a list", want)
	default:
		v.Errorf("want %s, not %.60q", want, redact.Blank(v.node.Value))
	}
}

// scalar refuses a blank: a limit that a template left empty must not become the default.
func (v Value) scalar(want string) (string, bool) {
	if v.IsBlank() {
		v.Errorf("has no value; give it one, or remove the key")
	}
	if !v.IsSet() {
		return "", false
	}
	if v.node.Kind != yaml.ScalarNode {
		v.mismatch(want)
		return "", false
	}
	return v.node.Value, true
}

// String returns a scalar's text as it was written, so 010, 1.10 and no stay what they are.
func (v Value) String() string {
	if !v.IsSet() {
		return ""
	}
	s, _ := v.scalar("text")
	return s
}

// As returns parse's result for a scalar's text, and records parse's error as the mistake.
func As[T any](v Value, parse func(string) (T, error)) T {
	var zero T
	s, ok := v.scalar("a single value")
	if !ok {
		return zero
	}
	parsed, err := parse(strings.TrimSpace(s))
	if err != nil {
		v.Errorf("%v", err)
		return zero
	}
	return parsed
}

// Bool reads true, yes or on, and false, no or off, in any case.
func (v Value) Bool() bool {
	const want = "true or false"
	s, ok := v.scalar(want)
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		if ok {
			v.mismatch(want)
		}
	}
	return false
}

var (
	decimal   = regexp.MustCompile(`^[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

// number reads a finite decimal number; underscores may part its digits.
func (v Value) number(want string) float64 {
	s, ok := v.scalar(want)
	if !ok {
		return 0
	}
	s = strings.TrimSpace(s)
	n, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	switch {
	case err == nil && decimal.MatchString(s):
		return n
	case strings.Contains(s, ","):
		v.Errorf("a comma in %.60q could mark thousands or decimals; write the number without it", s)
	default:
		v.mismatch(want)
	}
	return 0
}

// Int reads a whole decimal number, such as 3000, 3_000 or 3e3.
func (v Value) Int() int {
	const want = "a whole number"
	n := v.number(want)
	switch {
	case n != 0 && thousands.MatchString(v.node.Value):
		v.Errorf("the point in %q could mark thousands or decimals; write the number without it", v.node.Value)
	case n != math.Trunc(n):
		v.mismatch(want)
	case math.Abs(n) > 1<<53:
		v.Errorf("%s is too large", v.node.Value)
	default:
		return int(n)
	}
	return 0
}

// List returns a sequence's items. Any other value counts as a list of one.
func (v Value) List() []Value {
	if !v.IsSet() {
		return nil
	}
	if !v.IsList() {
		return []Value{v.file.value(v.node, v.path+"[0]", v.line)}
	}
	items := make([]Value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = v.item(i, n)
		if !items[i].IsSet() {
			items[i].Errorf("the item is empty; remove it, or put quotes around it if it is text")
		}
	}
	return items
}

func (v Value) item(i int, n *yaml.Node) Value {
	return v.file.value(n, fmt.Sprintf("%s[%d]", v.path, i), n.Line)
}

// Strings returns the text of each item of List.
func (v Value) Strings() []string {
	var all []string
	for _, item := range v.List() {
		all = append(all, item.String())
	}
	return all
}
