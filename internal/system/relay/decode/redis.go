package decode

import (
	"bufio"
	"bytes"
	"errors"
	"strconv"
	"strings"
)

const (
	redisArguments = 4   // how many are needed to name a command
	redisKeySize   = 256 // how much of each
)

// The kinds of request. Any other is 0.
const (
	redisSubscription = iota + 1 // it is confirmed once for each channel
	redisReset
)

// redis decodes RESP2 and RESP3.
type redis struct {
	*Conn
	args [redisArguments][]byte
	// Under RESP2 a message looks like any array, so it is one only while there are subscriptions.
	subscribed, subscribedToShard bool
}

// line reads one, and returns its start without its end. That is valid until the next read.
func line(s *stream) []byte {
	b, err := s.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		for b = bytes.Clone(b); errors.Is(err, bufio.ErrBufferFull); {
			_, err = s.ReadSlice('\n')
		}
	}
	need(err == nil)
	return bytes.TrimRight(b, "\r\n")
}

// redisLength reads the number after a type. It is -1 for null.
func redisLength(header []byte) int {
	n, err := strconv.ParseInt(string(header[1:]), 10, 32)
	need(err == nil && n >= -1)
	return int(n)
}

func (d *redis) requests() {
	for {
		args, count := d.command()
		if count <= 0 {
			d.in.take()
			continue
		}
		for i, c := range args[0] {
			if c >= 'a' && c <= 'z' {
				args[0][i] = c - 'a' + 'A'
			}
		}
		r := d.enqueue(d.name(args), 0)
		switch {
		case bytes.HasSuffix(args[0], []byte("SUBSCRIBE")):
			r.kind, r.replies = redisSubscription, count-1
		case r.Name == "RESET":
			r.kind = redisReset
		case r.Name == "MONITOR", r.Name == "SYNC", r.Name == "PSYNC", r.Name == "CLIENT REPLY":
			return // replies no longer match requests
		}
	}
}

// command returns the starts of the first arguments, and how many there are in all.
func (d *redis) command() (args [][]byte, count int) {
	if d.in.begin() != '*' {
		args = bytes.Fields(bytes.Clone(line(&d.in)))
		return args, len(args)
	}
	count = max(redisLength(line(&d.in)), 0)
	for i := range count {
		header := line(&d.in)
		need(header[0] == '$')
		if n := redisLength(header); i < redisArguments {
			d.args[i] = append(d.args[i][:0], d.in.read(n+2, min(n, redisKeySize))...)
		} else {
			d.in.skip(n + 2)
		}
	}
	return d.args[:min(count, redisArguments)], count
}

// A redisReply is what matters of one.
type redisReply struct {
	kind            byte
	failed, unknown bool   // it holds an error; that is about the command's name
	event           string // its first element, if it could be a message or a confirmation
	zero            bool   // its last element is the number 0
}

func (d *redis) replies() {
	for {
		d.out.begin()
		subscribing := len(d.queue) > 0 && d.queue[0].kind == redisSubscription
		reply := d.reply(subscribing || d.subscribed || d.subscribedToShard)
		confirms := strings.HasSuffix(reply.event, "subscribe")
		if confirms && reply.kind == '*' {
			if reply.event == "ssubscribe" || reply.event == "sunsubscribe" {
				d.subscribedToShard = !reply.zero
			} else {
				d.subscribed = !reply.zero
			}
		}
		if confirms && subscribing {
			// An UNSUBSCRIBE from everything ends with its first confirmation, and the rest answer nothing.
			command, _, _ := strings.Cut(d.queue[0].Name, " ")
			if strings.EqualFold(command, reply.event) || redisCommands[command] != keyFirst {
				if d.queue[0].replies--; d.queue[0].replies <= 0 {
					d.finish(d.dequeue())
				}
				continue
			}
		}
		if confirms || reply.kind == '>' || strings.HasSuffix(reply.event, "message") {
			d.out.take()
			continue
		}
		r := d.dequeue()
		if r.Failed = reply.failed; reply.unknown {
			r.Name = unknownCommand
		}
		if r.kind == redisReset {
			d.subscribed, d.subscribedToShard = false, false
		}
		d.finish(r)
	}
}

// reply reads a value, however deep, by counting the elements that are still to come.
func (d *redis) reply(events bool) (r redisReply) {
	for left, i := 1, 0; left > 0; left, i = left-1, i+1 {
		need(strings.IndexByte("+-:$*_#,(!=%~>|", d.out.peek(1)[0]) >= 0)
		header := line(&d.out)
		kind := header[0]
		if i == 0 {
			r.kind, r.unknown = kind, bytes.HasPrefix(header, []byte("-ERR unknown command"))
		}
		r.failed, r.zero = r.failed || kind == '-' || kind == '!', string(header) == ":0"
		switch kind {
		case '$', '=', '!':
			n := redisLength(header)
			if n >= 0 && i == 1 && (r.kind == '>' || r.kind == '*' && events) {
				r.event = string(d.out.read(n+2, min(n, 16)))
			} else if n >= 0 {
				d.out.skip(n + 2)
			}
		case '*', '~', '>':
			left += max(redisLength(header), 0)
		case '%':
			left += 2 * redisLength(header)
		case '|': // attributes, which come before the value itself
			left += 2*redisLength(header) + 1
		}
	}
	return r
}
