package otlp

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

// Whatever is accepted, in either encoding, must come out as one line of valid JSON.
func FuzzLine(f *testing.F) {
	wire := marshal(f, batch(2))
	line, _ := new(encoder).line(wire)
	f.Add(wire)
	f.Add(append(bytes.Clone(wire), wire...))
	f.Add(line)
	f.Fuzz(func(t *testing.T, body []byte) {
		if wire, err := jsonToWire(body); err == nil {
			body = wire
		}
		line, err := new(encoder).line(body)
		if err == nil && (!json.Valid(line) || !utf8.Valid(line) || bytes.Count(line, []byte("\n")) != 1) {
			t.Fatalf("wrote %q", line)
		}
	})
}
