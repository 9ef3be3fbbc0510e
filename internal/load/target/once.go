package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/fill"
	"github.com/perfcage/perfcage/internal/load/h2"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Once logs in as one user and performs each kind of operation once. It returns what went each
// way, with the secrets that sys is told of still in it, and the errors of those that failed.
func (w Workload) Once(ctx context.Context, sys System, columns []string, timeout time.Duration) (string, error) {
	if w.Kind() != "" {
		return w.programOnce(ctx, sys, timeout)
	}
	if w.Users != nil {
		w.Users = new(*w.Users)
		w.Users.Count = 1
	}
	shown := &transcript{}
	m, err := w.open(ctx, sys, columns, timeout, shown)
	if err != nil {
		return shown.String(), err
	}
	defer m.Close()
	c := m.NewCaller().(*caller)
	defer c.Close()
	var errs []error
	for i, choice := range m.choices {
		name, start := cmp.Or(choice.name, "the operation"), time.Now()
		if err := c.call(ctx, load.Op{Seq: uint64(i), Deadline: start.Add(timeout)}, i); err != nil {
			errs = append(errs, fmt.Errorf("%s failed: %w", name, plainTimeout(err)))
			fmt.Fprintf(shown, "%s failed\n\n", name)
		} else {
			fmt.Fprintf(shown, "%s succeeded in %s\n\n", name, units.Duration(time.Since(start)-c.unmeasured))
		}
	}
	return shown.String(), errors.Join(errs...)
}

// programOnce shows what a command or a tool prints, and the figures that are read from that.
func (w Workload) programOnce(ctx context.Context, sys System, timeout time.Duration) (string, error) {
	var found []artifacts.Figure
	sys.Figures = func(figures []artifacts.Figure) { found = figures }
	t, err := w.openProgram(sys)
	if err != nil {
		return "", err
	}
	c, shown := t.NewCaller().(*commandCaller), &transcript{}
	defer t.Close()
	defer c.Close()
	start := time.Now()
	err = c.Call(ctx, load.Op{Deadline: start.Add(timeout)})
	shown.show('<', w.Describe(), func(func(string, string) bool) {}, c.output.both())
	for _, f := range found {
		fmt.Fprintf(shown, "figure(%s) is %s\n", text.Safe(f.Name), slo.Unit(f.Unit).Format(f.Value))
	}
	if err != nil {
		return shown.String(), fmt.Errorf("the %s failed: %w", w.Kind(), err)
	}
	fmt.Fprintf(shown, "the %s succeeded in %s\n\n", w.Kind(), units.Duration(time.Since(start)-c.unmeasured))
	return shown.String(), nil
}

// maxShownBody keeps a page from burying the rest.
const maxShownBody = 2000

// transcript is the requests and replies of one caller, as text. A nil one shows nothing.
type transcript struct{ strings.Builder }

func (t *transcript) show(direction rune, first string, fields iter.Seq2[string, string], body []byte) {
	lines := []string{redact.Blank(first)}
	for name, value := range fields {
		if redact.Name(name) {
			value = redact.Mark
		}
		lines = append(lines, name+": "+redact.Blank(value))
	}
	if len(body) > 0 {
		lines = append(append(lines, ""), strings.Split(shownBody(body), "\n")...)
	}
	for _, line := range lines {
		fmt.Fprintln(t, strings.TrimSpace(fmt.Sprintf("%c %s", direction, text.Safe(strings.TrimSuffix(line, "\r")))))
	}
	t.WriteByte('\n')
}

// shownBody cuts between words, since half of a secret would not be recognised and blanked.
func shownBody(body []byte) string {
	size := units.Count(len(body)) + " bytes"
	start := []byte(redact.Blank(string(body[:min(len(body), 2*maxShownBody)])))
	more := ""
	if len(start) > maxShownBody {
		start, more = start[:bytes.LastIndexAny(start[:maxShownBody], " \n,<>&")+1], "... ("+size+" in all)"
	}
	if !utf8.Valid(start) {
		return "(" + size + " that are not UTF-8 text)"
	}
	return strings.TrimRight(string(start), "\r\n") + more
}

func (t *transcript) sentBytes(request []byte) {
	if t == nil {
		return
	}
	head, body, _ := bytes.Cut(request, []byte("\r\n\r\n"))
	lines := strings.Split(string(head), "\r\n")
	t.show('>', lines[0], func(yield func(string, string) bool) {
		for _, line := range lines[1:] {
			name, value, _ := strings.Cut(line, ": ")
			yield(name, value)
		}
	}, body)
}

func (t *transcript) sentFields(head []h2.Field, body []byte) {
	if t != nil {
		x := h2.Exchange{Fields: head}
		t.show('>', fmt.Sprintf("%s %s://%s%s HTTP/2", x.Last(":method"), x.Last(":scheme"), x.Last(":authority"), x.Last(":path")), x.All, body)
	}
}

func (t *transcript) sentMessages(head []h2.Field, messages []fill.Template, v *fill.Values) {
	if t != nil {
		t.sentFields(head, joined(messages, v))
	}
}

func joined(messages []fill.Template, v *fill.Values) (lines []byte) {
	for i := range messages {
		lines = append(messages[i].Append(lines, v), '\n')
	}
	return lines
}

func (t *transcript) message(direction rune, message []byte) {
	if t != nil {
		t.show(direction, "message", netHeaders(nil).All, message)
	}
}

func (t *transcript) received(r *reply) {
	if t == nil || r.headers == nil {
		return
	}
	first := r.statusText()
	if !r.protobuf {
		first = fmt.Sprint(r.status, " ", http.StatusText(r.status))
	}
	t.show('<', first, r.headers.All, r.body)
}
