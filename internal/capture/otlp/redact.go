package otlp

import (
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/sqltext"
)

// Field numbers of an attribute, and of its value.
const (
	keyField, valueField = 1, 2
	stringField          = 1
)

const maxKnownKeys = 4096

// redactionFor is what an attribute's text goes through before it is stored, or nil. Nothing else knows these values for secrets.
func redactionFor(key string) func(string) string {
	switch {
	case sqltext.IsQueryKey(key):
		return sqltext.Query
	case sqltext.IsParameterKey(key):
		return func(string) string { return "?" }
	case redact.Credential(key):
		return func(value string) string {
			if value != "" && redact.Ordinary(value) {
				return value
			}
			return redact.Mark
		}
	}
	return nil
}

// writeRedacted writes an attribute that cannot be stored as it came, and reports whether it is one.
func (e *encoder) writeRedacted(l *layout, wire []byte) bool {
	key := l.bytes(keyField, wire)
	change, known := e.keys[string(key)]
	if !known {
		if e.keys == nil || len(e.keys) == maxKnownKeys {
			e.keys = map[string]func(string) string{}
		}
		change = redactionFor(string(key))
		e.keys[string(key)] = change
	}
	if change == nil {
		return false
	}
	value := l.bytes(valueField, wire)
	var text []byte
	switch number, kind, tag := protowire.ConsumeTag(value); {
	case kind != protowire.BytesType: // a count or a flag
		return false
	case number == stringField:
		text, _ = protowire.ConsumeBytes(value[tag:])
	}
	e.put(`{"key":`)
	e.w.Str(validText(string(key)))
	e.put(`,"value":{"stringValue":`)
	e.w.Str(change(validText(string(text))))
	e.put("}}")
	return true
}
