package yamlfile

import (
	"bytes"
	"encoding/json"
	"strings"
)

// JSON returns the value as compact JSON, with keys in the file's order. Here alone quotes matter:
// a bare 12, true or null keeps its type. A number keeps its digits, and one that JSON cannot
// spell, such as the postcode 01234, is refused, since it could be meant as either type.
func (v Value) JSON() string {
	var out bytes.Buffer
	v.writeJSON(&out)
	return out.String()
}

func (v Value) writeJSON(out *bytes.Buffer) {
	switch {
	case !v.IsSet():
		out.WriteString("null")
	case v.IsMap():
		out.WriteByte('{')
		for i, entry := range v.Entries() {
			if i > 0 {
				out.WriteByte(',')
			}
			writeString(out, entry.Key)
			out.WriteByte(':')
			entry.Value.writeJSON(out)
		}
		out.WriteByte('}')
	case v.IsList():
		out.WriteByte('[')
		for i, n := range v.node.Content {
			if i > 0 {
				out.WriteByte(',')
			}
			v.item(i, n).writeJSON(out)
		}
		out.WriteByte(']')
	default:
		v.writeScalar(out)
	}
}

func (v Value) writeScalar(out *bytes.Buffer) {
	s := v.node.Value
	switch v.node.ShortTag() {
	case "!!bool":
		out.WriteString(strings.ToLower(s))
	case "!!int", "!!float":
		if !json.Valid([]byte(s)) {
			v.Errorf("%s is not a JSON number; write it in plain digits, or in quotes if it is text", s)
		}
		out.WriteString(s)
	default:
		writeString(out, s)
	}
}

func writeString(out *bytes.Buffer, s string) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)       // a string into a buffer cannot fail
	out.Truncate(out.Len() - 1) // the encoder's newline
}
