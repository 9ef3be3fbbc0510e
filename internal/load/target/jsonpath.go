package target

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// jsonPath leads to one value in a JSON document, such as order.items[0].id.
type jsonPath struct {
	text     string
	steps    []jsonStep
	slot     int  // in a document's values
	anywhere bool // it finds only a value that is not empty, and a key of it applies to each element of a list
}

type jsonStep struct {
	key   string
	index int // that the key spells, or -1
}

// jsonPaths is all those of a request, which are looked up in one pass that also checks the syntax.
type jsonPaths struct {
	all    []*jsonPath
	errors []*jsonPath // those by which a message says that it is an error
}

// One step: .key, [0], or ["key"] for a key that holds a dot.
var pathStep = regexp.MustCompile(`^(?:\.([^.\[\]*]+)|\.?\[(\d+)\]|\.?\["([^"]*)"\]|\.?\['([^']*)'\])`)

// jsonPath also takes the leading $ of JSONPath and the leading dot of jq.
func (b *builder) jsonPath(path, source string) *jsonPath {
	if len(b.paths.all) == 0 {
		for slot, key := range []string{"error", "errors"} {
			b.paths.errors = append(b.paths.errors, &jsonPath{steps: []jsonStep{{key, -1}}, slot: slot})
		}
		b.paths.all = slices.Clone(b.paths.errors)
	}
	p := &jsonPath{text: source, slot: len(b.paths.all)}
	b.paths.all = append(b.paths.all, p)
	rest := strings.TrimSpace(source)
	if rest == "$" || rest == "." {
		return p
	}
	if strings.HasPrefix(rest, "$.") || strings.HasPrefix(rest, "$[") {
		rest = rest[1:]
	}
	for rest = "." + strings.TrimPrefix(rest, "."); rest != ""; {
		step := pathStep.FindStringSubmatch(rest)
		if step == nil {
			b.problems.Add(path, "%q is not a path to one value; write one such as order.items[0].id", source)
			break
		}
		key := strings.Join(step[1:], "")
		index, err := strconv.Atoi(key)
		if err != nil {
			index = -1
		}
		p.steps, rest = append(p.steps, jsonStep{key, index}), rest[len(step[0]):]
	}
	return p
}

var errNotJSON = errors.New("the body is not JSON")

// document is what a request's paths found in a body, in one message, or in all the messages of a stream.
type document struct {
	values  [][]byte // by slot, as they were written; empty for one that is missing
	known   bool     // there was something to look in
	notJSON bool
	broken  bool // it starts as an object and is not one, or in a stream is text among JSON
	walking []cursor
}

func (d *document) clear(paths *jsonPaths) {
	d.values, d.known, d.notJSON, d.broken = slices.Grow(d.values[:0], len(paths.all))[:len(paths.all)], false, false, false
	for i := range d.values {
		d.values[i] = d.values[i][:0]
	}
}

// add takes in one more message. A path keeps what it found in the last message that had it, unless an error follows.
func (d *document) add(paths *jsonPaths, message *document) {
	failed := slices.ContainsFunc(paths.errors, func(p *jsonPath) bool {
		return !slices.Contains([]string{"", "null", "[]", "false", "0", `""`}, string(message.values[p.slot]))
	})
	for i, p := range paths.all {
		if value := message.values[i]; len(value) > 0 || failed && !p.anywhere {
			d.values[i] = append(d.values[i][:0], value...)
		}
	}
	d.broken = d.broken || message.broken || message.notJSON && d.known && !d.notJSON
	d.known, d.notJSON = true, message.notJSON
}

// cursor is a path of which so many steps have been taken.
type cursor struct {
	*jsonPath
	taken int
}

// find fills d with copies. With loose, slot_id and slotId are the same key.
func (p *jsonPaths) find(content []byte, loose bool, d *document) {
	if len(p.all) == 0 {
		return
	}
	d.clear(p)
	d.walking = slices.Grow(d.walking[:0], 8*len(p.all))
	for _, path := range p.all {
		d.walking = append(d.walking, cursor{path, 0})
	}
	d.known, d.notJSON = true, d.walkAll(content, d.walking, loose) != nil
	if d.notJSON {
		d.clear(p)
		d.known, d.notJSON, d.broken = true, true, bytes.HasPrefix(content, []byte("{"))
	}
}

func (d *document) walkAll(content []byte, cursors []cursor, loose bool) error {
	in := jx.GetDecoder()
	defer jx.PutDecoder(in)
	in.ResetBytes(content)
	if err := d.walk(in, cursors, loose); err != nil {
		return err
	}
	if err := in.Skip(); err != io.EOF { //nolint:errorlint // wrapped, it is a second value that is cut short
		return errNotJSON
	}
	return nil
}

// walk reads one value. The cursors for its members go after those that it is given, in the same array.
func (d *document) walk(in *jx.Decoder, cursors []cursor, loose bool) error {
	if len(cursors) == 0 {
		return in.Skip()
	}
	if slices.ContainsFunc(cursors, func(c cursor) bool { return c.taken == len(c.steps) }) {
		return d.arrive(in, cursors, loose)
	}
	switch in.Next() {
	case jx.Object:
		return in.ObjBytes(func(in *jx.Decoder, key []byte) error {
			next := cursors[len(cursors):]
			for _, c := range cursors {
				want := c.steps[c.taken].key
				if string(key) == want || loose && strings.EqualFold(string(key), strings.ReplaceAll(want, "_", "")) {
					next = append(next, cursor{c.jsonPath, c.taken + 1})
				}
			}
			return d.walk(in, next, loose)
		})
	case jx.Array:
		index := -1
		return in.Arr(func(in *jx.Decoder) error {
			index++
			next := cursors[len(cursors):]
			for _, c := range cursors {
				if want := c.steps[c.taken].index; want == index {
					next = append(next, cursor{c.jsonPath, c.taken + 1})
				} else if want < 0 && c.anywhere {
					next = append(next, c)
				}
			}
			return d.walk(in, next, loose)
		})
	}
	return in.Skip()
}

// arrive reads a value at which some of the paths end.
func (d *document) arrive(in *jx.Decoder, cursors []cursor, loose bool) error {
	in.Next() // past the space before it
	raw, err := in.Raw()
	if err != nil {
		return err
	}
	deeper := cursors[len(cursors):]
	for _, c := range cursors {
		switch {
		case c.taken < len(c.steps):
			deeper = append(deeper, c)
		case !c.anywhere || raw[0] != 'n' && (raw[0] != '[' || len(bytes.TrimSpace(raw[1:])) > 1):
			d.values[c.slot] = append(d.values[c.slot][:0], raw...)
		}
	}
	if len(deeper) == 0 {
		return nil
	}
	return d.walkAll(raw, deeper, loose)
}

// value is a string's text, for which quoted is true, or else compact JSON.
func (p *jsonPath) value(r *reply) (value string, quoted bool, err error) {
	if r.notJSON || !r.known {
		return "", false, errNotJSON
	}
	raw := r.values[p.slot]
	switch {
	case len(raw) == 0:
		return "", false, fmt.Errorf("the body has no %s", p.text)
	case raw[0] == '"':
		value, err = jx.DecodeBytes(raw).Str()
		return value, true, err
	case raw[0] != '{' && raw[0] != '[':
		return string(raw), false, nil
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, raw)
	return compact.String(), false, err
}

func (p *jsonPath) capture(r *reply) (string, error) {
	value, quoted, err := p.value(r)
	if err == nil && !quoted && value == "null" {
		return "", fmt.Errorf("%s is null", p.text)
	}
	return value, err
}
