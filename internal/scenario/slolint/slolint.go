// Package slolint finds the SLOs that parse, yet cannot be what was meant.
//
// They are no business of slo.Parse: most show only against a run's settings, and stored runs
// that hold them must still open.
package slolint

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Bounds are what a run's figures cannot go far beyond.
type Bounds struct {
	Timeout time.Duration // of one operation
	Length  time.Duration // of the load; zero if it is not known beforehand
}

// OfSpans stands in for the bounds that span files lack. A span may truly take minutes, so the
// measured figure decides.
func OfSpans(measured time.Duration) Bounds {
	return Bounds{Timeout: max(30*time.Second, 100*measured)}
}

const (
	ppmPerPercent = 10_000
	bareMinutes   = `\s*\+?([\d.]+)[\s\x{a0}\x{202f}]*m`
)

var (
	limitInMinutes  = regexp.MustCompile(`(?i)[<=≤]\x{a0}*` + bareMinutes + `(?:[\s\x{a0}]+every\b[^<=≤]*)?$`)
	windowInMinutes = regexp.MustCompile(`(?i)\bevery\x{a0}*` + bareMinutes + `$`)
)

// Refuse returns an error, with the likely meaning, for a mistyped SLO whose pass would be a wrong result.
func Refuse(o slo.Objective, b Bounds) error {
	if err := fraction(o); err != nil {
		return fmt.Errorf("SLO %q: %w", o.Text, err)
	}
	if m := limitInMinutes.FindStringSubmatch(o.Text); m != nil && o.Unit() == slo.Nanoseconds && b.beyondLimit(o) {
		return minutes(o, m[1], "more than anything here can take")
	}
	if m := windowInMinutes.FindStringSubmatch(o.Text); m != nil && b.beyondRun(o.Every) {
		return minutes(o, m[1], "longer than the run")
	}
	return nil
}

// Gates refuses, among gates, a fraction that is written as a percentile.
func Gates(gates ...string) (err error) {
	for _, text := range gate.Lines(gates...) {
		if g, mistake := gate.Parse(text, 0); mistake == nil {
			err = errors.Join(err, fraction(g.Objective))
		}
	}
	return err
}

// fraction refuses p0.99 and its like. Below p0.5 the other reading is no likelier than the written one.
func fraction(o slo.Objective) error {
	if o.Metric != slo.Percentile || o.PPM < ppmPerPercent/2 || o.PPM >= ppmPerPercent {
		return nil
	}
	return fmt.Errorf("%s looks at the fastest %s alone; did you mean %s?", percentile(o.PPM), units.Percent(float64(o.PPM)/1e6), percentile(o.PPM*100))
}

func percentile(ppm int) string {
	return "p" + strconv.FormatFloat(float64(ppm)/ppmPerPercent, 'f', -1, 64)
}

func minutes(o slo.Objective, number, why string) error {
	return fmt.Errorf("SLO %q: %sm is %[2]s minutes, %s; did you mean %[2]sms? For minutes, write %[2]smin", o.Text, number, why)
}

func (b Bounds) beyondLimit(o slo.Objective) bool {
	limit := time.Duration(o.Limit)
	if o.Metric == slo.Recovery {
		return b.beyondRun(limit)
	}
	// 1m is the usual way to write "any time will do".
	return limit != time.Minute && limit > b.longest(o)
}

// beyondRun is for windows and recoveries, where a few minutes are likelier than a few milliseconds.
func (b Bounds) beyondRun(d time.Duration) bool {
	return d > 30*time.Minute && b.Length > 0 && d > b.Length
}

// longest is the most time that o's subject can take. A span may outlive its request.
func (b Bounds) longest(o slo.Objective) time.Duration {
	if o.Scope == slo.Span {
		return max(b.Timeout, b.Length)
	}
	return b.Timeout
}
