package slolint

import (
	"fmt"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Of is the bounds of a load.
func Of(l artifacts.Load) Bounds {
	b := Bounds{Timeout: l.Timeout, Length: l.Duration}
	if l.Count > 0 && l.Rate > 0 && l.RampTo == 0 {
		b.Length = time.Duration(min(float64(l.Count)/l.Rate*float64(time.Second), 1<<62))
	}
	return b
}

// Warn says why a run can hardly miss o, or nothing. What Refuse would refuse is a warning here,
// for a stored run that holds it.
func Warn(o slo.Objective, run *artifacts.Run, multiplier float64) string {
	b := Of(run.Scenario.Load)
	if err := Refuse(o, b); err != nil {
		return err.Error()
	}
	return hardly(o, byItself(o), againstTime(o, b, multiplier), againstRun(o, run, multiplier))
}

// WarnAlone is Warn where there is no run, as for span files.
func WarnAlone(o slo.Objective) string { return hardly(o, byItself(o)) }

func hardly(o slo.Objective, reasons ...string) string {
	for _, reason := range reasons {
		if reason != "" {
			return fmt.Sprintf("SLO %q can hardly fail: %s", o.Text, reason)
		}
	}
	return ""
}

func byItself(o slo.Objective) string {
	switch {
	case o.Metric == slo.Percentile && o.PPM < 10*ppmPerPercent:
		return fmt.Sprintf("%s looks at the fastest %s alone; a tail is written p90 or p99", percentile(o.PPM), units.Percent(float64(o.PPM)/1e6))
	case o.Metric == slo.Errors && o.Limit >= 0.9:
		return fmt.Sprintf("it limits the share that fails; for %s to succeed, write errors <= %s", units.Percent(o.Limit), units.Percent(1-o.Limit))
	}
	return ""
}

func againstTime(o slo.Objective, b Bounds, multiplier float64) string {
	limit, length := o.Scaled(multiplier), units.Duration(b.Length)
	switch timed := o.Metric.IsLatency() && o.Scope != slo.Scraped || o.Metric == slo.CPUPerOp; {
	case timed && b.Timeout > 0 && limit >= float64(b.longest(o)):
		return fmt.Sprintf("its limit of %s is not below the timeout of %s; lower the limit, or raise the timeout", slo.Nanoseconds.Format(limit), units.Duration(b.Timeout))
	case o.Metric == slo.Recovery && b.Length > 0 && limit >= float64(b.Length):
		return "the load lasts " + length + ", so any recovery meets it; lower the limit, or run for longer"
	case b.Length > 0 && o.Every > b.Length:
		return "the load lasts " + length + ", so its one window is the whole run; shorten the window"
	case b.Length == 0 && (o.Every > 30*time.Minute && windowInMinutes.MatchString(o.Text) ||
		o.Metric == slo.Recovery && o.Limit > float64(30*time.Minute) && limitInMinutes.MatchString(o.Text)):
		return "m is minutes; write ms for milliseconds"
	}
	return ""
}

func againstRun(o slo.Objective, run *artifacts.Run, multiplier float64) string {
	load := run.Scenario.Load
	switch {
	case o.Metric == slo.Memory:
		if most := memoryCap(o, run); most > 0 && o.Limit > float64(most) {
			return "the cap allows only " + units.Size(most) + "; lower the limit, or raise the cap"
		}
	case o.Metric == slo.Throughput && o.Scope == slo.Run && load.RampTo == 0 && o.Scaled(multiplier) < load.Rate/50:
		return "the load's rate is " + slo.PerSecond.Format(load.Rate) + ", over 50 times its floor; raise the floor"
	}
	return ""
}

// memoryCap is the most memory that o's subject can have, or zero for no limit.
func memoryCap(o slo.Objective, run *artifacts.Run) int64 {
	most := run.Cap.Asked.Memory
	for _, p := range run.Scenario.Processes {
		if o.Scope != slo.Process || p.Name != o.Name && p.Group != o.Name {
			continue
		}
		if p.Uncapped {
			return 0
		}
		if p.Limits.Memory > 0 {
			most = min(most, p.Limits.Memory)
		}
	}
	return most
}
