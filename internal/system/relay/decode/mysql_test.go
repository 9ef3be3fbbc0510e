package decode

import (
	"encoding/binary"
	"strings"
	"testing"
)

// my frames payloads, numbered from first.
func my(first int, payloads ...string) string {
	var b []byte
	for i, p := range payloads {
		b = append(binary.LittleEndian.AppendUint32(b, uint32(len(p)|(first+i)<<24)), p...)
	}
	return string(b)
}

func TestMySQL(t *testing.T) {
	const (
		ok, okMore   = "\x00\x00\x00\x02\x00\x00\x00", "\x00\x00\x00\x0a\x00\x00\x00"
		eof, okAtEnd = "\xfe\x00\x00\x02\x00", "\xfe\x00\x00\x02\x00\x00\x00"
		column       = "\x03def"
		prepared     = "\x00\x07\x00\x00\x00\x01\x00\x01\x00\x00\x00\x00" // number 7, with a column and a parameter
	)
	greeting := "<" + my(0, "\x0a11.8\x00"+strings.Repeat("s", 13)+"\xfe\xff\x00\x02\x00"+strings.Repeat("\xff", 13)+"salt")
	response := func(capabilities uint64) string {
		b := string(binary.LittleEndian.AppendUint64(nil, capabilities))
		return ">" + my(1, b[:4]+strings.Repeat("\x00", 24)+b[4:]+"user\x00hunter2")
	}
	session := func(capabilities uint64, turns []string, calls ...string) conversation {
		return conversation{
			append([]string{greeting, response(capabilities), "<" + my(2, ok)}, turns...),
			append([]string{"mysql connect 0-3"}, calls...),
		}
	}
	check(t, map[string]conversation{
		"queries, a ping and several results": session(0, []string{
			">" + my(0, "\x03SELECT \"a\\\"b\""), "<" + my(1, "\x01", column, eof, "\x00", "\xfb", eof), ">" + my(0, "\x0e"), "<" + my(1, ok),
			">" + my(0, "\x03CALL p()"), "<" + my(1, okMore), "<" + my(2, "\xff\xff\xffprogress", "\xff\x01\x04no"),
		}, "mysql SELECT ? 4-5", "mysql CALL p() 8-10 failed"),
		"attributes, and no EOF": session(capDeprecateEOF|capQueryAttributes, []string{
			">" + my(0, "\x03\x01\x01\x00\x01\xfe\x00\x01n\x07hunter2SELECT 1"), "<" + my(1, "\x01", column, "\x011", okAtEnd),
		}, "mysql SELECT ? 4-5"),
		"a prepared statement whose metadata is cached": session(capCacheMetadata, []string{
			">" + my(0, "\x16SELECT a FROM t WHERE b = ?"), "<" + my(1, prepared, column, eof, column, eof),
			">" + my(0, "\x17\x07\x00\x00\x00hunter2"), "<" + my(1, "\x01\x00", eof, "\x00\x00a", eof),
			">" + my(0, "\x19\x07\x00\x00\x00") + my(0, "\x16DO ?") + my(0, "\x17\xff\xff\xff\xff"),
			"<" + my(1, prepared, column, eof, column, eof) + my(1, ok),
		}, "mysql SELECT a FROM t WHERE b = ? 6-7", "mysql DO ? 8-9"),
		"a file whose packets' numbers wrap": session(0, []string{
			">" + my(0, "\x03LOAD DATA LOCAL INFILE 'f'"), "<" + my(1, "\xfbf"), ">" + my(255, "a", "\x03hunter2", ""), "<" + my(2, ok),
		}, "mysql LOAD DATA LOCAL INFILE ? 4-7"),
		"compression": session(1<<5, []string{">packed", "<packed"}, "tcp round trip 4-5"),
		"TLS": {
			[]string{greeting, response(capSSL), ">\x16\x03\x01", "<\x16\x03\x03"},
			[]string{"tls connect 0-2", "tls round trip 3-4"},
		},
	})
}
