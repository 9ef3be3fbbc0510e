// Package progress says what a run is doing: on one redrawn line on a terminal, in plain lines elsewhere.
package progress

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/system/clock"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Printer writes progress. A nil Printer is silent.
type Printer struct {
	mu       *sync.Mutex
	out      io.Writer
	secrets  *redact.Set
	terminal bool
}

// New returns nil if out is.
func New(out io.Writer) *Printer {
	if out == nil {
		return nil
	}
	return &Printer{mu: new(sync.Mutex), out: text.Guard(out), terminal: text.IsTerminal(out)}
}

// Redacting is p without these secrets.
func (p *Printer) Redacting(secrets *redact.Set) *Printer {
	if p == nil {
		return nil
	}
	return &Printer{p.mu, p.out, secrets, p.terminal}
}

// OnTerminal is p if its status lines replace each other, and is silent where they would pile up.
func (p *Printer) OnTerminal() *Printer {
	if p == nil || !p.terminal {
		return nil
	}
	return p
}

const erase = "\r\x1b[K"

// Status shows what is happening now. On a terminal the next line replaces it.
func (p *Printer) Status(format string, args ...any) { p.print(false, format, args...) }

// Line shows something that stays.
func (p *Printer) Line(format string, args ...any) { p.print(true, format, args...) }

func (p *Printer) print(stays bool, format string, args ...any) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch line := text.Safe(p.secrets.Text(fmt.Sprintf(format, args...))); {
	case !p.terminal:
		fmt.Fprintln(p.out, line)
	case stays:
		fmt.Fprintln(p.out, erase+line)
	default:
		fmt.Fprint(p.out, erase+text.Clip(line, max(text.Columns(p.out), 40)-1))
	}
}

// Following writes to log, and on a terminal shows the last line of each write as the status.
func (p *Printer) Following(log io.Writer) io.Writer {
	return io.MultiWriter(log, lastLine{p.OnTerminal()})
}

type lastLine struct{ p *Printer }

func (l lastLine) Write(b []byte) (int, error) {
	if lines := bytes.TrimSpace(b); len(lines) > 0 {
		l.p.Status("  %s", lines[bytes.LastIndexAny(lines, "\r\n")+1:])
	}
	return len(b), nil
}

// Clear takes the status line away.
func (p *Printer) Clear() {
	if p != nil && p.terminal {
		p.Status("")
	}
}

// Meter shows load as it runs. Its p99 is of the latest operations only; the report's is exact.
type Meter struct {
	mu           sync.Mutex
	done, errors int
	latest       [2048]int64
	timed        int
	stop         func()
}

// Meter starts a meter for load that is planned to last so long, or else to make count operations.
// more, which may be nil, gives the rest of each line.
func (p *Printer) Meter(label string, planned time.Duration, count int, more func() string) *Meter {
	if p == nil {
		return nil
	}
	every := 5 * time.Second
	if p.terminal {
		every = 250 * time.Millisecond
	}
	goal := units.Duration(planned)
	if planned == 0 {
		goal = units.Counted(count, "operation")
	}
	p.Status("%s: %s", label, goal)
	m, start := &Meter{}, time.Now()
	m.stop = clock.Every(every, func() {
		line := m.line(time.Since(start), goal)
		if more != nil {
			line = strings.TrimSpace(line + "  " + more())
		}
		p.Status("%s: %s", label, line)
	})
	return m
}

func (m *Meter) line(elapsed time.Duration, goal string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	p99 := "-"
	if n := min(m.timed, len(m.latest)); n > 0 {
		p99 = units.Duration(time.Duration(stats.Select(n, func(i int) int64 { return m.latest[i] }, stats.Rank(n, 990_000))[0]))
	}
	return fmt.Sprintf("%.1fs of %s  %s/s  p99 %s  errors %s",
		elapsed.Seconds(), goal, units.Count(int(float64(m.done)/elapsed.Seconds()+0.5)), p99, units.Count(m.errors))
}

// Add counts finished operations.
func (m *Meter) Add(samples []artifacts.Sample) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += len(samples)
	for i := range samples {
		s := &samples[i]
		if s.Outcome != artifacts.OK {
			m.errors++
		}
		if s.Outcome != artifacts.Failed {
			m.latest[m.timed%len(m.latest)] = int64(s.Done - s.Due)
			m.timed++
		}
	}
}

// Stop ends the meter.
func (m *Meter) Stop() {
	if m != nil {
		m.stop()
	}
}
