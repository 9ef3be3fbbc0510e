package decode

import (
	"encoding/binary"
	"strings"
	"testing"
)

const (
	pgStartup = "\x00\x00\x00\x10\x00\x03\x00\x00user\x00u\x00\x00"
	pgAskSSL  = "\x00\x00\x00\x08\x04\xd2\x16\x2f"
)

// pg frames messages, each given as its type and body.
func pg(messages ...string) string {
	var b []byte
	for _, m := range messages {
		b = append(binary.BigEndian.AppendUint32(append(b, m[0]), uint32(len(m)+3)), m[1:]...)
	}
	return string(b)
}

func TestPostgreSQL(t *testing.T) {
	session := func(turns []string, calls ...string) conversation {
		c := conversation{append([]string{">" + pgStartup, "<" + pg("R\x00\x00\x00\x00", "ZI")}, turns...), []string{"postgresql connect 0-2"}}
		for _, call := range calls {
			c.calls = append(c.calls, "postgresql "+call)
		}
		return c
	}
	const bind, execute = "B\x00a\x00hunter2", "E\x00\x00\x00\x00\x00"
	check(t, map[string]conversation{
		"TLS is refused, and then the password": {
			[]string{">" + pgAskSSL, "<N", ">" + pgStartup, "<" + pg("R\x00\x00\x00\x0a"), ">" + pg("phunter2"), "<" + pg("Eno")},
			[]string{"postgresql connect 0-6 failed"},
		},
		"TLS is refused, and the caller hangs up": {[]string{">" + pgAskSSL, "<N"}, []string{"postgresql connect 0-2"}},
		"TLS is accepted": {
			[]string{">" + pgAskSSL, "<S", ">\x16\x03\x01", "<\x16\x03\x03"},
			[]string{"tls connect 0-2", "tls round trip 3-4"},
		},
		"simple queries, a ping and a notification": session([]string{
			">" + pg("QSELECT 'a' /*traceparent='"+traceparent+"'*/\x00"), "<" + pg("T", "D"+strings.Repeat("a", 9000), "C", "ZI"),
			">" + pg("Q-- ping\x00"), "<" + pg("I", "ZI", "Achannel"), ">" + pg("QSELECT x\x00"), "<" + pg("E", "ZI"),
		}, "SELECT ? 3-4 traced", "SELECT x 7-8 failed"),
		"preparing is no call, and an error skips to the Sync": session([]string{
			">" + pg("Pa\x00SELECT $1\x00", "DSa\x00", "S"), "<" + pg("1", "t", "T", "ZI"),
			">" + pg(bind, execute, bind, execute, bind, execute, "S", bind, execute, "S"),
			"<" + pg("2", "C"), "<" + pg("E", "ZI"), "<" + pg("2", "C", "ZI"),
		}, "SELECT ? 5-6", "SELECT ? 5-7 failed", "SELECT ? 5-7 failed", "SELECT ? 5-8"),
		"the commit fails": session([]string{
			">" + pg("P\x00DELETE FROM t\x00", "B\x00\x00", execute, "S"), "<" + pg("1", "2", "C"), "<" + pg("E", "ZI"),
		}, "DELETE FROM t 3-5 failed"),
		"COPY ignores the first Sync": session([]string{
			">" + pg("Pa\x00COPY t FROM STDIN\x00", bind, execute, "S"), "<" + pg("1", "2", "G"), ">" + pg("d1", "c", "S"), "<" + pg("C", "ZI"),
			">" + pg("QCOMMIT\x00"), "<" + pg("C", "ZI"),
		}, "COPY t FROM STDIN 3-6", "COMMIT 7-8"),
		"a statement over the limit": session([]string{
			">" + pg("QSELECT '"+strings.Repeat("a", maxStatement)+"'\x00"), "<" + pg("C", "ZI"),
		}, "SELECT ? 3-4"),
	})
}
