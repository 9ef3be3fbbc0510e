package target

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/perfcage/perfcage/internal/text/textfile"
)

// jsonPath leads to one value in a JSON document, such as order.items[0].id.
type jsonPath struct {
	text  string
	steps []string // keys, and indexes in decimal
}

// One step: .key, [0], or ["key"] for a key that holds a dot.
var pathStep = regexp.MustCompile(`^(?:\.([^.\[\]*]+)|\.?\[(\d+)\]|\.?\["([^"]*)"\]|\.?\['([^']*)'\])`)

// jsonPath also takes the leading $ of JSONPath and the leading dot of jq.
func (b *builder) jsonPath(path, source string) jsonPath {
	p := jsonPath{text: source}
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
		p.steps, rest = append(p.steps, strings.Join(step[1:], "")), rest[len(step[0]):]
	}
	return p
}

var errNotJSON = errors.New("the body is not JSON")

// find returns the value at the path: a string's text, for which quoted is true, or compact JSON.
// With loose, slot_id and slotId are the same key.
func (p jsonPath) find(body []byte, loose bool) (value string, quoted bool, err error) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	// The walk stops at its value, and would not notice that the document is cut short after it.
	body = textfile.Unmarked(body)
	d.ResetBytes(body)
	if d.Validate() != nil {
		return "", false, errNotJSON
	}
	d.ResetBytes(body)
	for _, step := range p.steps {
		if !descend(d, step, loose) {
			return "", false, fmt.Errorf("the body has no %s", p.text)
		}
	}
	if d.Next() == jx.String {
		value, err = d.Str()
		return value, true, err
	}
	raw, err := d.Raw()
	if err != nil {
		return "", false, errNotJSON
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, raw)
	return compact.String(), false, err
}

func (p jsonPath) capture(r *reply) (string, error) {
	value, quoted, err := p.find(r.document(), r.protobuf)
	if err == nil && !quoted && value == "null" {
		return "", fmt.Errorf("%s is null", p.text)
	}
	return value, err
}

// descend moves d, which reads valid JSON, to the member or element that step names.
func descend(d *jx.Decoder, step string, loose bool) bool {
	if d.Next() == jx.Array {
		index, err := strconv.Atoi(step)
		if err != nil {
			return false
		}
		elements, _ := d.ArrIter()
		for ; elements.Next(); index-- {
			if index == 0 {
				return true
			}
			_ = d.Skip()
		}
		return false
	}
	members, err := d.ObjIter()
	for err == nil && members.Next() {
		if key := string(members.Key()); key == step || loose && strings.EqualFold(key, strings.ReplaceAll(step, "_", "")) {
			return true
		}
		err = d.Skip()
	}
	return false
}
