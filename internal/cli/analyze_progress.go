package cli

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// readProgress tells how far a long analysis has come: on one redrawn line in a terminal, and a
// line every few seconds in a log. Quick work prints nothing.
type readProgress struct {
	read, total atomic.Int64
	done        chan struct{}
	printer     sync.WaitGroup
}

func startProgress(w io.Writer) *readProgress {
	p := &readProgress{done: make(chan struct{})}
	redraw := text.IsTerminal(w)
	quiet, interval, format := 2*time.Second, 5*time.Second, "perfcage: %s\n"
	if redraw {
		quiet, interval, format = 500*time.Millisecond, 200*time.Millisecond, "\r\x1b[K%s"
	}
	p.printer.Go(func() {
		for wait := quiet; ; wait = interval {
			select {
			case <-time.After(wait):
				fmt.Fprintf(w, format, p.line())
			case <-p.done:
				if redraw && wait != quiet {
					fmt.Fprintf(w, format, "")
				}
				return
			}
		}
	})
	return p
}

func (p *readProgress) update(read, total int64) {
	p.read.Store(read)
	p.total.Store(total)
}

func (p *readProgress) line() string {
	switch read, total := p.read.Load(), p.total.Load(); {
	case total == 0:
		return "reading spans: " + units.Size(read)
	case read < total:
		return fmt.Sprintf("reading spans: %s of %s (%d%%)", units.Size(read), units.Size(total), 100*read/total)
	default:
		return "analysing " + units.Size(total) + " of spans"
	}
}

// stop clears the line, and returns once nothing more will be written.
func (p *readProgress) stop() {
	close(p.done)
	p.printer.Wait()
}
