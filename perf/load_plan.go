package perf

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	defaultTimeout         = 30 * time.Second
	defaultOpenConcurrency = 1024

	maxRate        = 1_000_000
	maxConcurrency = 50_000
	maxCount       = 1_000_000_000
	maxLoadTime    = 7 * 24 * time.Hour
	// A shorter time is a number that has lost its unit, as in Duration: 15.
	minLoadTime = 10 * time.Microsecond
)

func (l Load) resolved() Load {
	l.Timeout = cmp.Or(l.Timeout, defaultTimeout)
	if l.Rate > 0 {
		l.Concurrency, l.Arrival = cmp.Or(l.Concurrency, defaultOpenConcurrency), cmp.Or(l.Arrival, ConstantArrival)
	}
	l.Concurrency = cmp.Or(l.Concurrency, 1)
	return l
}

// plan is the plan of the measurement.
func (l Load) plan() load.Plan {
	l = l.resolved()
	return load.Plan{
		Rate: l.Rate, RampTo: l.RampTo, Poisson: l.Arrival == PoissonArrival, Seed: l.Seed,
		Concurrency: l.Concurrency, Count: l.Count, Duration: l.Duration, Timeout: l.Timeout,
	}
}

// record is the load as run.json keeps it. Headers and bodies are left out, as they hold secrets.
func (l Load) record() artifacts.Load {
	l = l.resolved()
	r := artifacts.Load{
		Target: describeTarget(l.Target), Rate: l.Rate, RampTo: l.RampTo, Poisson: l.Arrival == PoissonArrival,
		Concurrency: l.Concurrency, Count: l.Count, Warmup: l.Warmup, Duration: l.Duration, Timeout: l.Timeout,
	}
	for _, choice := range l.choices() {
		if choice.Name != "" && !slices.Contains(r.Names, choice.Name) {
			r.Names = append(r.Names, choice.Name)
		}
	}
	return r
}

// choices gives any target the form of a mix.
func (l Load) choices() Mix {
	if mix, ok := l.Target.(Mix); ok {
		return mix
	}
	return Mix{{Name: l.Name, Target: l.Target}}
}

func describeTarget(t Target) string {
	switch t := byValue(t).(type) {
	case HTTP:
		return t.spec().Verb() + " " + target.PublicURL(t.URL)
	case GRPC:
		return "gRPC " + t.Method + " at " + t.Addr
	case Flow:
		if len(t) == 1 {
			return describeTarget(t[0].Request)
		}
		return fmt.Sprintf("a flow of %d requests", len(t))
	case Mix:
		if len(t) == 1 {
			return describeTarget(t[0].Target)
		}
		return fmt.Sprintf("a mix of %d kinds of operation", len(t))
	}
	return "a Go function"
}

// planProblems finds the mistakes in when operations are due.
func (l Load) planProblems() (errs field.Errors) {
	for _, rate := range []struct {
		key   string
		value float64
	}{{"rate", l.Rate}, {"ramp_to", l.RampTo}} {
		if !(rate.value >= 0 && rate.value <= maxRate) {
			errs.Add("load."+rate.key, "%.0f is outside 0 to %s a second", rate.value, units.Count(maxRate))
		}
	}
	if l.Rate == 0 && l.RampTo != 0 {
		errs.Add("load.ramp_to", "a ramp needs a rate to start from; set rate, to 1 if need be")
	}
	switch {
	case l.Arrival != "" && l.Arrival != ConstantArrival && l.Arrival != PoissonArrival:
		errs.Add("load.arrival", "%q is neither %s nor %s", l.Arrival, ConstantArrival, PoissonArrival)
	case l.Arrival == PoissonArrival && l.Rate == 0:
		errs.Add("load.arrival", "a closed loop has no arrivals to space; set rate")
	}
	if l.Concurrency < 0 || l.Concurrency > maxConcurrency {
		errs.Add("load.concurrency", "%d is outside 1 to %s", l.Concurrency, units.Count(maxConcurrency))
	}
	switch {
	case l.Count < 0 || l.Count > maxCount:
		errs.Add("load.count", "%d is outside 1 to %s", l.Count, units.Count(maxCount))
	case l.Count > 0 && l.Duration != 0:
		errs.Add("load.count", "count and duration each say when to stop; keep one")
	case l.Count == 0 && l.Duration == 0:
		errs.Add("load.duration", "nothing says when to stop; set duration, such as 15s, or count")
	}
	for _, d := range []struct {
		key   string
		value time.Duration
	}{{"warmup", l.Warmup}, {"duration", l.Duration}, {"timeout", l.Timeout}} {
		if d.value < 0 || d.value > maxLoadTime {
			errs.Add("load."+d.key, "%s is outside 0 to 7 days", d.value)
		} else if d.value > 0 && d.value < minLoadTime {
			errs.Add("load."+d.key, "%s is too short to be meant; is its unit missing?", d.value)
		}
	}
	return errs
}
