package profiles

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	maxTrace   = 1 << 30
	mergeEvery = 32 // slices held apart
	retryAfter = 500 * time.Millisecond
	// traceSeconds is asked for when the window's length is unknown. Traces cannot be merged, so
	// there is one request, which Stop cuts short.
	traceSeconds = 24 * 60 * 60
)

var traceHeader = regexp.MustCompile(`^go 1\.\d+ trace\x00`)

func wholeSeconds(d time.Duration) int64 { return max(1, int64((d+time.Second-1)/time.Second)) }

// recordCPU covers the window with CPU profiles: one of the expected length, then a second at a
// time. It keeps trying after a failure, since a planned fault may restart the process.
func (c *Capture) recordCPU(alive, window context.Context, sent func()) {
	var parts []*profile.Profile
	var failure error
	for seconds := wholeSeconds(c.config.Duration); window.Err() == nil; seconds = 1 {
		began := time.Now()
		p, err := c.cpuSlice(alive, window, seconds, sent)
		if err == nil {
			c.cpuEnd = time.Now()
			if p.TimeNanos > 0 && p.DurationNanos > 0 {
				c.cpuEnd = time.Unix(0, p.TimeNanos+p.DurationNanos)
			}
			parts = append(parts, p)
			if len(parts) == mergeEvery {
				p, err = profile.Merge(parts)
				if err == nil {
					parts = []*profile.Profile{p}
				} else {
					parts = parts[:1]
				}
			}
		}
		// Before Go 1.23 a profile longer than the server's WriteTimeout is a bad request.
		if seconds > 1 && errors.Is(err, statusError{400}) {
			continue
		}
		failure = cmp.Or(failure, err)
		clock.Sleep(window, retryAfter-time.Since(began)) // also paces a server that answers at once
	}
	if len(parts) > 0 {
		merged, err := profile.Merge(parts)
		if err != nil {
			c.warn("cpu profile", err)
			return
		}
		c.save(CPU, merged)
		if failure != nil {
			failure = fmt.Errorf("part of the window is missing: %w", failure)
		}
	}
	if failure != nil {
		c.warn("cpu profile", failure)
	}
}

func (c *Capture) cpuSlice(alive, window context.Context, seconds int64, sent func()) (*profile.Profile, error) {
	call, err := c.sendSoon(alive, "profile", seconds)
	sent()
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if err := call.receive(alive, window, &body, maxProfile); err != nil {
		return nil, err
	}
	return parse(&body)
}

func (c *Capture) sendSoon(ctx context.Context, name string, seconds int64) (*call, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.endpoint.send(ctx, name, fmt.Sprintf("seconds=%d", seconds))
}

func (c *Capture) recordTrace(alive, window context.Context, sent func()) {
	seconds := int64(traceSeconds)
	if c.config.Duration > 0 {
		seconds = wholeSeconds(c.config.Duration) + 1
	}
	call, err := c.sendSoon(alive, "trace", seconds)
	sent()
	if err != nil {
		c.warn("execution trace", err)
		return
	}
	defer func() { _ = call.conn.Close() }() // in case the file cannot be created
	c.write("execution trace", c.config.Process+".trace", func(f *os.File) error {
		if err := call.receive(alive, window, f, maxTrace); err != nil {
			return err
		}
		header := make([]byte, 16)
		if _, err := f.ReadAt(header, 0); err != nil || !traceHeader.Match(header) {
			return errors.New("the answer is not a Go execution trace")
		}
		return nil
	})
}
