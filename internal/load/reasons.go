package load

import (
	"regexp"
	"strings"
	"sync"
)

// The reasons that the generator gives itself.
const (
	reasonTimeout     = "timeout"
	reasonInterrupted = "interrupted"
	reasonNoSlot      = "no free slot"
	reasonOther       = "other error"
)

const (
	maxReasonBytes = 160
	// exactReasons texts are kept as they are, and as many again with their numbers blanked.
	exactReasons = 32
)

var number = regexp.MustCompile(`[0-9a-f-]*[0-9][0-9a-f-]*`)

// reasons turns errors into a bounded set of one-line texts. A Go function's errors may each hold
// an id or a port, and a report cannot list a million of them.
type reasons struct {
	mu   sync.Mutex
	seen map[string]bool
}

func (r *reasons) of(err error) string {
	text, _, _ := strings.Cut(strings.TrimSpace(err.Error()), "\n")
	if len(text) > maxReasonBytes {
		// Cut between words: half of a secret would not be recognised and blanked later.
		text = text[:max(0, strings.LastIndexByte(text[:maxReasonBytes], ' '))] + " ..."
	}
	if text == "" {
		return reasonOther
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.admit(text, exactReasons) {
		return text
	}
	text = number.ReplaceAllString(text, "N")
	if r.admit(text, 2*exactReasons) {
		return text
	}
	return reasonOther
}

func (r *reasons) admit(text string, limit int) bool {
	if !r.seen[text] && len(r.seen) < limit {
		if r.seen == nil {
			r.seen = map[string]bool{}
		}
		r.seen[text] = true
	}
	return r.seen[text]
}
