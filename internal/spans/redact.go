package spans

import (
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/sqltext"
)

// Name is a span's or a service's name as a store tells it from others: as it looks, and without the literals of a query.
func Name(name string) string { return text.Visible(sqltext.Queries(text.WithoutColours(name))) }

// A redactor is what every text of a dump passes through before a store shows it.
type redactor struct {
	secrets    *redact.Set // may be nil
	secretKeys sync.Map    // whether each key names a credential
}

func isURLKey(key string) bool {
	switch key {
	case "url.full", "url.path", "http.url", "http.target", "http.path":
		return true
	}
	return false
}

// value is that of an attribute with this key, or with an empty key a message.
func (c *redactor) value(key, value string) string {
	secret, known := c.secretKeys.Load(key)
	if !known {
		secret = redact.Credential(key)
		c.secretKeys.Store(key, secret)
	}
	switch {
	case secret == true && !redact.Ordinary(value):
		return redact.Mark
	case sqltext.IsParameterKey(key):
		return "?"
	case key == StatementKey:
	case sqltext.IsQueryKey(key):
		value = sqltext.Query(value)
	case key == "url.query":
		value = redact.Blank("?" + value)[1:]
	case strings.Contains(value, "://") && strings.Contains(value, "@"),
		isURLKey(key) && strings.Contains(value, "="), key == "db.connection_string":
		value = redact.Blank(value)
	default:
		value = sqltext.Queries(value)
	}
	return c.secrets.Text(value)
}

// redactMessages does so once for each, since they are asked for by the million.
func (s *Store) redactMessages() {
	for n, d := range s.details {
		if d[0] <= lastMessage {
			message, _ := cutText(d[1:])
			s.details[n] = d[:1] + s.value("", message)
		}
	}
}
