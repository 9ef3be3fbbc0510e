package otlp

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func TestLiteralsAndCredentialsOfAttributesAreNotStored(t *testing.T) {
	wire, err := jsonToWire([]byte(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"` + strings.Repeat("a", 32) + `","spanId":"` + strings.Repeat("b", 16) + `","attributes":[
		{"key":"db.statement","value":{"stringValue":"SELECT a FROM t WHERE e = 'sekret' AND f = $1"}},
		{"key":"db.query.parameter.0","value":{"stringValue":"sekret"}},
		{"key":"http.request.header.x-api-key","value":{"arrayValue":{"values":[{"stringValue":"sekret"}]}}},
		{"key":"token","value":{"intValue":"7"}}, {"key":"note","value":{"stringValue":"kept"}}]}]}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	line, err := new(encoder).line(wire)
	if err != nil || !json.Valid(line) || bytes.Contains(line, []byte("sekret")) {
		t.Fatalf("%s, %v", line, err)
	}
	for _, kept := range []string{"SELECT a FROM t WHERE e = ? AND f = $1", "x-api-key", `"7"`, "kept"} {
		if !bytes.Contains(line, []byte(kept)) {
			t.Errorf("%s lacks %s", line, kept)
		}
	}
}
