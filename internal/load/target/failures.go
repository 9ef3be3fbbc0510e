package target

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"

	"google.golang.org/grpc/codes"

	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/h1"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
)

const (
	maxShownKinds = 8
	shownBytes    = 240
)

// failures shows the first reply of each kind of failure, as a warning.
type failures struct {
	warn   func(string)
	faults bool // are planned
	mu     sync.Mutex
	shown  map[string]bool
}

// note is told why a step failed, and the reply that it had, if any.
func (f *failures) note(s *step, err error, r *reply) {
	switch {
	case errors.Is(err, h1.ErrClosedOnReuse) && !f.faults && f.first("reuse"):
		f.warn("the server closed a kept connection just as a request was sent on it; browsers try again there, and perfcage does not. " +
			"If the server stayed up, lengthen its keep-alive timeout, or send the header Connection: close")
	case r.headers != nil && f.first(s.path+err.Error()):
		f.warn(fmt.Sprintf("%s first failed with %q on this reply: %s", s.path, plainTimeout(err), r.excerpt()))
	}
}

func plainTimeout(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return load.ErrTimedOut
	}
	return err
}

func (f *failures) first(kind string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.shown[kind] || len(f.shown) == maxShownKinds {
		return false
	}
	if f.shown == nil {
		f.shown = map[string]bool{}
	}
	f.shown[kind] = true
	return true
}

func (r *reply) statusText() string {
	if r.protobuf {
		return "code " + codes.Code(r.status).String()
	}
	return fmt.Sprint("status ", r.status)
}

func (r *reply) excerpt() string {
	parts := []string{r.statusText()}
	if r.cause != "" && !r.protobuf {
		parts = append(parts, r.cause)
	}
	if message := r.headers.Values("grpc-message"); len(message) > 0 {
		said, _ := url.PathUnescape(message[0])
		parts = append(parts, "message "+shorten([]byte(cmp.Or(said, message[0]))))
	}
	if location := r.headers.Values("Location"); len(location) > 0 {
		parts = append(parts, "Location "+shorten([]byte(PublicURL(location[0]))))
	}
	body := r.body
	if len(body) == 0 {
		body = r.start
	}
	if len(body) > 0 {
		parts = append(parts, "body "+shorten(body))
	}
	return strings.Join(parts, ", ")
}

// shorten cuts between words, since half of a secret would not be recognised and blanked.
func shorten(content []byte) string {
	content = []byte(redact.Blank(string(content[:min(len(content), h1.StartBytes)])))
	more := ""
	if len(content) > shownBytes {
		content, more = content[:bytes.LastIndexAny(content[:shownBytes], " \n,<>")+1], "..."
	}
	if !utf8.Valid(content) {
		return "(not UTF-8 text)"
	}
	return text.Safe(strings.Join(strings.Fields(string(content)), " ")) + more
}
