package target

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

// head is an HTTP reply whose body is still to come.
type head interface {
	headers
	Code() int
	Format() (contentType, codings []byte)
}

// format is what a reply's headers say of its body.
type format struct {
	contentType, codingList string
	codings                 []string
	charset                 encoding.Encoding // nil unless one other than UTF-8 is named
	events, lines           bool              // it is made of messages
	page, text              bool
	unicode                 bool // its standard allows only UTF-8, whatever is named
}

func parseFormat(contentType, codings string) format {
	f := format{contentType: contentType, codingList: codings}
	for coding := range strings.SplitSeq(strings.ToLower(codings), ",") {
		if coding = strings.TrimSpace(coding); coding != "" && coding != "identity" {
			f.codings = append(f.codings, coding)
		}
	}
	kind, parameters, _ := mime.ParseMediaType(contentType)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(kind, word) })
	}
	if named, name := charset.Lookup(parameters["charset"]); name != "utf-8" {
		f.charset = named
	}
	f.events, f.lines = has("text/event-stream"), has("ndjson", "jsonl", "json-lines", "json-seq", "stream+json")
	f.page, f.unicode = has("html"), f.events || has("json")
	f.text = f.unicode || has("text/", "xml", "javascript")
	return f
}

// utf8 gives a body or a message as a client reads it. Text that names no charset and is not UTF-8 goes by the rules for pages.
func (f *format) utf8(content []byte) []byte {
	from := f.charset
	switch {
	case (from == nil || f.unicode) && (!f.text || utf8.Valid(content)):
		return textfile.Unmarked(content)
	case from == nil || len(content) > 1 && content[0] >= 0xef: // a byte order mark overrules the header
		from, _, _ = charset.DetermineEncoding(content, f.contentType)
	}
	decoded, _ := from.NewDecoder().Bytes(content) // it replaces what is not valid
	return textfile.Unmarked(decoded)
}

// decoder is the one way from the body of an HTTP reply to what checks read. It undoes the content
// codings, cuts the body into messages if it is made of them, and reads each in its charset.
type decoder struct {
	caller *caller
	op     *load.Op
	keep   keep
	head   head

	format             format // of the latest body, and nearly always of the next
	begun              bool
	to                 io.Writer // nil drops the body
	streamDecompressor *streamDecompressor
	lines              lines
	divided            bool // into messages
}

// decode returns where the body that follows h goes. The decoder's end must be called after it.
func (c *caller) decode(op *load.Op, keep keep, h head) io.Writer {
	d := &c.decoder
	d.caller, d.op, d.keep, d.head, d.begun, d.to, d.divided = c, op, keep, h, false, nil, false
	if keep.stream {
		c.listen(op, keep, httpMessages)
	}
	return d
}

func (d *decoder) Write(p []byte) (int, error) {
	if !d.begun && len(p) > 0 {
		d.begin()
	}
	if d.to == nil {
		return len(p), nil
	}
	return d.to.Write(p)
}

func (d *decoder) begin() {
	f := &d.format
	if kind, codings := d.head.Format(); f.contentType != string(kind) || f.codingList != string(codings) {
		*f = parseFormat(string(kind), string(codings))
	}
	d.begun = true
	// A refusal or a redirect is an ordinary reply. Events are read even if nothing checks them, since one may be an error.
	d.divided = httpStatuses.accepts(nil, d.head.Code()) && (d.keep.stream || f.events || f.lines && d.keep.body != nil)
	switch {
	case d.divided && !d.keep.stream:
		d.to = d.lines.reset(d.caller.listen(d.op, d.keep, untimedMessages), f)
		if d.keep.body != nil {
			d.to = io.MultiWriter(d.keep.body, d.to)
		}
	case d.divided:
		d.to = d.lines.reset(&d.caller.listener, f)
	case d.keep.body != nil:
		d.to = d.keep.body
	}
	if d.to != nil && len(f.codings) > 0 {
		d.streamDecompressor = newStreamDecompressor(d.to, f.codings, int(replyLimit(d.keep.body)))
		d.to = d.streamDecompressor
	}
}

// end is given the outcome of the exchange, and returns its reply.
func (d *decoder) end(err error) (reply, error) {
	if d.streamDecompressor != nil {
		err = cmp.Or(err, d.streamDecompressor.Close())
		d.streamDecompressor = nil
	}
	if d.divided && err == nil {
		err = d.lines.flush()
	}
	if err != nil && !errors.Is(err, errEnough) {
		return reply{}, networkError(err, d.keep.body)
	}
	r := reply{status: d.head.Code(), headers: d.head, body: d.keep.body.bytes(), page: d.format.page}
	r.encoded = d.begun && len(d.format.codings) > 0
	if len(r.body) > 0 && (!d.divided || !d.keep.stream) {
		r.body = d.format.utf8(r.body)
	}
	return r, nil
}
