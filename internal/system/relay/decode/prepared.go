package decode

import "github.com/perfcage/perfcage/internal/system/relay/names"

// A statement is what is kept of a query.
type statement struct{ name, traceparent string }

func (c *Conn) statement(query []byte, d names.Dialect) (s statement) {
	s.name, s.traceparent = c.names.Statement(query, d)
	return s
}

func (c *Conn) execute(s statement, kind byte) {
	c.enqueue(s.name, kind).setTrace(s.traceparent)
}

// prepared holds a session's statements by their names or numbers. When it is full, it forgets one at random.
type prepared[K comparable] map[K]statement

func (p *prepared[K]) put(key K, s statement) {
	if *p == nil {
		*p = prepared[K]{}
	}
	if len(*p) >= maxPrepared {
		for old := range *p {
			delete(*p, old)
			break
		}
	}
	(*p)[key] = s
}

func (p *prepared[K]) get(key K) statement {
	if s, known := (*p)[key]; known {
		return s
	}
	return statement{name: "prepared statement"}
}
