package decode

import (
	"bytes"
	"encoding/binary"
	"strings"

	"golang.org/x/net/http2"
)

// readCaller and readCallee look at no more bytes than tell one protocol from another. If the other side speaks
// while they wait, the protocol is none of those known.
func (c *Conn) readCaller() {
	if c.first = c.in.begin(); c.decoder == nil {
		c.detectByCaller(c.first)
	}
	if c.decoder != nil {
		c.decoder.requests()
	}
}

func (c *Conn) readCallee() {
	if first := c.out.begin(); c.decoder == nil {
		need(c.in.fed == 0 || c.first == http2.ClientPreface[0] && first == 0)
		switch head := c.out.peek(5); {
		case head[0] == 0 && head[2]%6 == 0 && head[3] == byte(http2.FrameSettings) && head[4] == 0:
			c.protocol, c.decoder = HTTP, &h2{c} // a server need not wait for the preface
		case c.in.fed == 0 && head[0] > 32 && string(head[1:]) == mysqlGreeting:
			c.protocol, c.decoder, c.loggingIn = MySQL, &mysql{Conn: c}, true
		default:
			return
		}
	}
	c.decoder.replies()
}

const tlsHandshake = 0x16

func (c *Conn) detectByCaller(first byte) {
	switch first {
	case tlsHandshake:
		if c.in.peek(2)[1] == 3 {
			c.protocol = TLS
		}
	case 0:
		if code := binary.BigEndian.Uint32(c.in.peek(8)[4:]); code>>16 == 3 || code >= pgCancel && code <= pgGSSRequest {
			c.protocol, c.decoder, c.loggingIn = PostgreSQL, &postgres{Conn: c}, true
		}
	case '*':
		if second := c.in.peek(2)[1]; second >= '0' && second <= '9' {
			c.protocol, c.decoder = Redis, &redis{Conn: c}
		}
	default:
		c.detectByLine()
	}
}

func (c *Conn) detectByLine() {
	var peeked []byte
	for len(peeked) < bufferSize && !bytes.HasSuffix(peeked, []byte("\n")) {
		peeked = c.in.peek(len(peeked) + 1)
		if last := peeked[len(peeked)-1]; last < ' ' && last != '\r' && last != '\n' {
			return
		}
	}
	line := strings.TrimRight(string(peeked), "\r\n")
	word, rest, _ := strings.Cut(line, " ")
	_, isCommand := redisCommands[strings.ToUpper(word)]
	switch {
	case c.decoder != nil: // the callee has told meanwhile
	case line == "PRI * HTTP/2.0":
		c.protocol, c.decoder = HTTP, &h2{c}
	case strings.Contains(rest, " HTTP/1."), len(peeked) == bufferSize && strings.HasPrefix(rest, "/"):
		c.protocol, c.decoder = HTTP, &h1{Conn: c}
	case isCommand:
		c.protocol, c.decoder = Redis, &redis{Conn: c}
	}
}
