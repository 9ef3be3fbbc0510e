package yamlfile

import (
	"bytes"
	"encoding/json"
	"strings"
)

// JSON returns the value as compact JSON, with keys in the file's order. Here alone quotes matter:
// a bare 12, true or null keeps its type. A number keeps its digits, and one that JSON cannot
// spell, such as the postcode 01234, is refused, since it could be meant as either type.
// Unquoted text for which verbatim reports true is written as it stands, not as a string.
func (v Value) JSON(verbatim func(string) bool) string {
	var out bytes.Buffer
	v.writeJSON(&out, verbatim)
	return out.String()
}

func (v Value) writeJSON(out *bytes.Buffer, verbatim func(string) bool) {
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
			entry.Value.writeJSON(out, verbatim)
		}
		out.WriteByte('}')
	case v.IsList():
		out.WriteByte('[')
		for i, n := range v.node.Content {
			if i > 0 {
				out.WriteByte(',')
			}
			v.item(i, n).writeJSON(out, verbatim)
		}
		out.WriteByte(']')
	case verbatim != nil && v.node.Style == 0 && verbatim(v.node.Value):
		out.WriteString(v.node.Value)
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
			s = "0"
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
