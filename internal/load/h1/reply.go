package h1

import (
	"bytes"
	"strconv"
	"time"
)

// StartBytes is enough of a body to say why a request was refused.
const StartBytes = 512

// Reply is a server's answer. Its headers are there only if [Want.Headers] was set, or it is no success.
type Reply struct {
	Status int
	// Start is the first StartBytes of the body, if the reply is no success.
	Start []byte
	// Size is the length of as much of the body as was read.
	Size int64

	contentType, codings []byte
	gzipped              bool   // as a transfer coding
	fields               []byte // the header lines, each ending in \n
	length               int64  // from Content-Length, or -1
	chunked              bool
	coded                bool // it has a transfer coding, which overrules its length
	old                  bool // HTTP/1.0
	keepAlive            bool
	last                 bool // the connection cannot be used again
	maxRest              time.Duration
	// foldable is whether the last header may go on in the next line: one that frames the reply
	// may not, since its value has already been acted on.
	foldable bool
}

// Code is the status.
func (r *Reply) Code() int { return r.Status }

// Format is the body's Content-Type, and the list of the codings that it still has.
func (r *Reply) Format() (contentType, codings []byte) { return r.contentType, r.codings }

// All gives each header.
func (r *Reply) All(yield func(name, value string) bool) {
	for line := range bytes.Lines(r.fields) {
		name, value, _ := bytes.Cut(line, []byte(":"))
		if !yield(string(name), string(trim(value[:len(value)-1]))) {
			return
		}
	}
}

// Values returns the values of the headers with this name, in any case.
func (r *Reply) Values(name string) []string {
	var values []string
	for line := range bytes.Lines(r.fields) {
		key, value, _ := bytes.Cut(line, []byte(":"))
		if bytes.EqualFold(key, []byte(name)) {
			values = append(values, string(trim(value[:len(value)-1])))
		}
	}
	return values
}

// parseStatus reads a line such as "HTTP/1.1 200 OK".
func (r *Reply) parseStatus(line []byte) error {
	if len(line) < 12 || string(line[:7]) != "HTTP/1." || line[7]|1 != '1' || line[8] != ' ' ||
		len(line) > 12 && line[12] != ' ' {
		return ErrMalformed
	}
	status, ok := decimal(line[9:12])
	if !ok || status < 100 {
		return ErrMalformed
	}
	r.Status, r.old = int(status), line[7] == '0'
	return nil
}

// parseField reads one header line. Only the headers that frame the reply are looked into.
func (r *Reply) parseField(line []byte, keep bool) error {
	if line[0] == ' ' || line[0] == '\t' {
		if !r.foldable {
			return ErrMalformed
		}
		if keep {
			r.fields[len(r.fields)-1] = ' '
			r.fields = append(append(r.fields, trim(line)...), '\n')
		}
		return nil
	}
	colon := bytes.IndexByte(line, ':')
	if colon < 1 || line[colon-1] == ' ' || line[colon-1] == '\t' {
		return ErrMalformed
	}
	if keep {
		r.fields = append(append(r.fields, line...), '\n')
	}
	r.foldable = false
	switch name, value := line[:colon], line[colon+1:]; {
	case is(name, "content-length"):
		length, ok := decimal(trim(value))
		if !ok || r.length >= 0 && length != r.length {
			return ErrMalformed
		}
		r.length = length
	case is(name, "transfer-encoding"):
		return r.parseCodings(value)
	case is(name, "connection"):
		for option := range bytes.SplitSeq(value, []byte(",")) {
			option = trim(option)
			r.last = r.last || is(option, "close")
			r.keepAlive = r.keepAlive || is(option, "keep-alive")
		}
	case is(name, "content-encoding"):
		r.codings, r.foldable = append(append(r.codings, trim(value)...), ','), true
	case is(name, "content-type"):
		r.contentType, r.foldable = append(r.contentType[:0], trim(value)...), true
	case is(name, "keep-alive"):
		r.maxRest = restAllowed(value)
	default:
		r.foldable = true
	}
	return nil
}

func (r *Reply) parseCodings(value []byte) error {
	r.coded = true
	for coding := range bytes.SplitSeq(value, []byte(",")) {
		switch coding = trim(coding); {
		case r.chunked || r.old:
			return ErrMalformed
		case is(coding, "chunked"):
			r.chunked = true
		case !r.gzipped && (is(coding, "gzip") || is(coding, "x-gzip")):
			r.gzipped = true
		default:
			return ErrMalformed
		}
	}
	return nil
}

func (r *Reply) finishHead() {
	if r.gzipped {
		r.codings = append(r.codings, "gzip"...)
	}
	if r.coded {
		r.length = -1
	}
	r.last = r.last || r.old && !r.keepAlive
}

// restAllowed reads "timeout=5", and leaves a margin so that no request meets the server closing.
func restAllowed(keepAlive []byte) time.Duration {
	_, value, _ := bytes.Cut(keepAlive, []byte("timeout="))
	value, _, _ = bytes.Cut(value, []byte(","))
	seconds, err := strconv.ParseUint(string(trim(value)), 10, 24)
	if err != nil {
		return 0
	}
	timeout := time.Duration(seconds) * time.Second
	return max(timeout-time.Second, timeout/2)
}

// is compares b, in any case, with a lower-case ASCII word.
func is(b []byte, word string) bool {
	if len(b) != len(word) {
		return false
	}
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		if c != word[i] {
			return false
		}
	}
	return true
}

func decimal(b []byte) (n int64, ok bool) {
	for _, c := range b {
		if c < '0' || c > '9' {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	return n, 0 < len(b) && len(b) <= 18
}

func trim(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	for len(b) > 0 && (b[len(b)-1] == ' ' || b[len(b)-1] == '\t') {
		b = b[:len(b)-1]
	}
	return b
}
