package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/load"
	"github.com/perfcage/perfcage/internal/load/target"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	defaultTimeout = 30 * time.Second
	// OpenConcurrency is the default concurrency at a fixed rate.
	OpenConcurrency = 1024

	// MaxRate is the highest rate that can be asked for, per second.
	MaxRate        = 1_000_000
	maxConcurrency = 50_000
	maxCount       = 1_000_000_000
	maxLoadTime    = 7 * 24 * time.Hour
	// A shorter time is a number that has lost its unit, as in Duration: 15.
	minLoadTime = 10 * time.Microsecond
)

// Load is what is sent, and when. The fields of Plan have their defaults, and hide those of the same names as written.
type Load struct {
	written
	load.Plan
}

type written struct{ target.Workload }

func newLoad(l schema.Load) Load {
	var phases []artifacts.Phase
	for _, p := range l.Phases {
		phases = append(phases, artifacts.Phase(p))
	}
	return Load{written{target.NewWorkload(l)}, load.Plan{
		Phases: phases,
		Rate:   l.Rate, RampTo: l.RampTo, Poisson: l.Arrival == schema.PoissonArrival, Seed: l.Seed,
		Concurrency: l.Concurrency, Count: l.Count, Duration: l.Duration, Timeout: cmp.Or(l.Timeout, defaultTimeout),
	}}
}

// load reads the load's files too. With filesMayAppear, one that is absent is left for [Plan.Connect] to report.
func (r *resolver) load(l Load, filesMayAppear bool) {
	if r.Job != nil {
		r.job(jobEntry(l.Target)[0].path, &l)
	}
	r.phases(&l)
	r.schedule(l)
	if l.Rate > 0 {
		l.Concurrency = cmp.Or(l.Concurrency, OpenConcurrency)
	}
	if l.Users == nil && l.Rate == 0 {
		l.Concurrency = cmp.Or(l.Concurrency, max(0, l.Connections))
	}
	if l.Users != nil && l.Rate == 0 {
		l.Users.Count = cmp.Or(l.Users.Count, l.Concurrency, 1)
		l.Concurrency = cmp.Or(l.Concurrency, max(1, min(l.Users.Count, maxConcurrency)))
	}
	l.Concurrency = cmp.Or(l.Concurrency, 1)
	warn := func(warning string) { r.Warnings = append(r.Warnings, warning) }
	path := func(name string) string {
		r.loadFiles = append(r.loadFiles, name)
		return r.loadPath(name)
	}
	imported := func(path string) { r.imports = append(r.imports, path) }
	lookup := func(ref string) (string, error) {
		t, err := r.reference(nil, ref)
		for _, port := range t.Ports() {
			r.named(port.Member)[0].Loaded = true
		}
		return t.In(&Places{}), err
	}
	// A credential may be made of placeholders here, and blanking those would garble the logs.
	sys := target.System{Path: path, Imported: imported, Secret: func(string) {}, Warn: warn, Lookup: lookup}
	checked := l.Check(sys, filesMayAppear)
	for _, addr := range checked.Addresses {
		r.reaches("load", addr)
	}
	for _, addr := range checked.Measured {
		port := LocalPort(addr)
		r.LoadsElsewhere = r.LoadsElsewhere || port == 0
		if port == placeholderPort {
			port = 0
		}
		if !slices.Contains(r.LoadPorts, port) {
			r.LoadPorts = append(r.LoadPorts, port)
		}
	}
	if checked.Users > 0 {
		// A user does one thing at a time, so the wait for a user is the wait for a slot.
		if l.Rate == 0 && l.Concurrency > checked.Users {
			warn(fmt.Sprintf("load.concurrency is %d, but load.users.count keeps it to %d: a user does one thing at a time", l.Concurrency, checked.Users))
		}
		l.Concurrency = min(l.Concurrency, checked.Users)
	}
	r.connections(l, checked.Multiplexes)
	if warning := reusedRows(l, checked); warning != "" {
		warn(warning)
		r.reusesRows = true
	}
	r.stepNames, r.streamNames = checked.Steps, checked.Streams
	r.dataDigest = checked.Data
	r.users = checked.Users
	r.sentFiles = checked.Files
	r.hidden = checked.Hidden
	r.Load = l
	r.columns = checked.Columns
	r.errs = append(r.errs, checked.Problems...)
}

func (r *resolver) connections(l Load, multiplexes bool) {
	switch {
	case l.Connections < 0 || l.Connections > target.MaxConnections:
		r.errs.Add("load.connections", "%d is outside 1 to %s", l.Connections, units.Count(target.MaxConnections))
	case l.Connections > 0 && !multiplexes && l.Connections != l.Concurrency:
		r.errs.Add("load.connections", "is for HTTP/2 and gRPC; HTTP/1.1 has one for each request in flight, so set concurrency to %d", l.Connections)
	case l.Connections > l.Concurrency && l.Rate == 0:
		r.errs.Add("load.connections", "%d callers cannot use %d; raise concurrency", l.Concurrency, l.Connections)
	}
}

const usedAgain = ", so rows are used again, and a cache or a check for duplicates may be what answers"

// reusedRows says whether the data will run out. How many operations a closed loop makes in a time is
// not known before it runs, so that is said when it happens.
func reusedRows(l Load, checked target.Checked) string {
	file, key := l.DataFile()
	rows, needed := checked.Rows, l.Count+int(l.Opening(l.Warmup).Due()+l.Due())
	switch {
	case rows == 0:
	case key == "load.users.data" && checked.Users > rows:
		return fmt.Sprintf("%s has %s for %s users, so some will share one", file, units.Counted(rows, "row"), units.Count(checked.Users))
	case key == "load.data" && needed > rows && rows > 1:
		return fmt.Sprintf("%s has %s for %s operations"+usedAgain, file, units.Counted(rows, "row"), units.Count(needed))
	}
	return ""
}

// Connect makes the target of a system that is ready. It gives sys the plan's paths, seed and users.
func (p *Plan) Connect(ctx context.Context, sys target.System) (load.Target, error) {
	sys.Path, sys.Seed, sys.Owns = p.loadPath, p.Load.Seed, p.Load.Owns
	sys.Faults, sys.Callers = len(p.Faults) > 0, p.Load.Concurrency
	warn := sys.Warn
	for _, warning := range p.Warnings {
		warn(warning)
	}
	sys.Warn = func(warning string) {
		if !slices.Contains(p.Warnings, warning) {
			warn(warning)
		}
	}
	if !p.reusesRows {
		sys.RanOut = func() { sys.Warn(p.Load.Data + " ran out of rows" + usedAgain) }
	}
	return p.Load.Open(ctx, sys, p.columns, p.Load.Timeout)
}

// SendOnce is as Connect, but performs each kind of operation once and returns what went each way.
func (p *Plan) SendOnce(ctx context.Context, sys target.System) (string, error) {
	sys.Path, sys.Seed = p.loadPath, p.Load.Seed
	return p.Load.Once(ctx, sys, p.columns, p.Load.Timeout)
}

// schedule finds the mistakes in when operations are due.
func (r *resolver) schedule(l Load) {
	rate := func(key string, value float64) {
		if !(value >= 0 && value <= MaxRate) {
			r.errs.Add("load."+key, "%.0f is outside 0 to %s a second", value, units.Count(MaxRate))
		}
	}
	rate("rate", l.Rate)
	rate("ramp_to", l.RampTo)
	if l.Rate == 0 && l.RampTo != 0 {
		r.errs.Add("load.ramp_to", "a ramp needs a rate to start from; set rate, to 1 if need be")
	}
	switch {
	case l.Arrival != "" && l.Arrival != schema.ConstantArrival && !l.Poisson:
		r.errs.Add("load.arrival", "%q is neither %s nor %s", l.Arrival, schema.ConstantArrival, schema.PoissonArrival)
	case l.Poisson && l.Rate == 0:
		r.errs.Add("load.arrival", "a closed loop has no arrivals to space; set rate")
	}
	if l.Concurrency < 0 || l.Concurrency > maxConcurrency {
		r.errs.Add("load.concurrency", "%d is outside 1 to %s", l.Concurrency, units.Count(maxConcurrency))
	}
	switch {
	case l.Count < 0 || l.Count > maxCount:
		r.errs.Add("load.count", "%d is outside 1 to %s", l.Count, units.Count(maxCount))
	case l.Count > 0 && l.Duration != 0:
		r.errs.Add("load.count", "count and duration each say when to stop; keep one")
	case l.Count == 0 && l.Duration == 0:
		r.errs.Add("load.duration", "nothing says when to stop; set duration, such as 15s, or count")
	}
	length := func(key string, d time.Duration) {
		if d < 0 || d > maxLoadTime {
			r.errs.Add("load."+key, "%s is outside 0 to 7 days", d)
		} else if d > 0 && d < minLoadTime {
			r.errs.Add("load."+key, "%s is too short to be meant; is its unit missing?", d)
		}
	}
	length("warmup", l.Warmup)
	length("duration", l.Duration)
	length("timeout", l.Timeout)
}
