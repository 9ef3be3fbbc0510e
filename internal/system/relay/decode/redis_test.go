package decode

import (
	"fmt"
	"strings"
	"testing"
)

// resp frames commands, each given as its words.
func resp(commands ...string) (s string) {
	for _, command := range commands {
		s += fmt.Sprintf("*%d\r\n", len(strings.Fields(command)))
		for word := range strings.FieldsSeq(command) {
			s += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
		}
	}
	return s
}

func TestRedis(t *testing.T) {
	event := func(kind, name string, count int) string {
		return fmt.Sprintf("%s3\r\n$%d\r\n%s\r\n$1\r\na\r\n:%d\r\n", kind, len(name), name, count)
	}
	check(t, map[string]conversation{
		"a pipeline names no value": {
			[]string{
				">" + resp("auth hunter", "set user:7 "+strings.Repeat("v", 9000), "client setname x", "eval x 1 lock:a b", "hunter"),
				"<+OK\r\n$-1\r\n+OK\r\n", "<*2\r\n*0\r\n$2\r\n\r\n\r\n-ERR unknown command\r\n",
			},
			[]string{
				"redis connect 0-0", "redis AUTH 1-2", "redis SET user:* 1-2", "redis CLIENT SETNAME 1-2", "redis EVAL lock:* 1-3",
				"redis unknown command 1-3 failed",
			},
		},
		"an inline transaction": {
			[]string{">MULTI\r\n\r\nincr hits\nEXEC\r\n", "<+OK\r\n+QUEUED\r\n*1\r\n-WRONGTYPE\r\n"},
			[]string{"redis connect 0-0", "redis MULTI 1-2", "redis INCR hits 1-2", "redis EXEC 1-2 failed"},
		},
		"messages answer nothing": {
			[]string{
				">" + resp("subscribe news b"), "<" + event("*", "subscribe", 1), "<" + event("*", "subscribe", 2),
				">" + resp("unsubscribe", "lrange jobs 0 9"),
				"<" + resp("message a b") + event("*", "unsubscribe", 1) + event("*", "unsubscribe", 0), "<" + resp("message a b"),
			},
			[]string{"redis connect 0-0", "redis SUBSCRIBE news 1-3", "redis UNSUBSCRIBE 4-5", "redis LRANGE jobs 4-6"},
		},
		"nor do the pushes of RESP3": {
			[]string{
				">" + resp("hello 3 auth u hunter", "subscribe news", "get a"), "<%1\r\n+a\r\n~1\r\n#t\r\n" + event(">", "subscribe", 1),
				"<" + event(">", "invalidate", 0) + "|1\r\n+a\r\n,1.5\r\n", "<_\r\n",
			},
			[]string{"redis connect 0-0", "redis HELLO 1-2", "redis SUBSCRIBE news 1-2", "redis GET a 1-4"},
		},
	})
}
