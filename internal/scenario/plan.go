// Package scenario turns what a user wrote into a plan that the engine trusts.
//
// [Resolve] applies the defaults, finds every mistake, and binds each ${reference}, once. All that
// is left for a round is to choose its ports and folders, as [Places].
package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const (
	defaultCPU = 4
	// DefaultMemory is the memory cap of a scenario that states none.
	DefaultMemory = 8 << 30

	maxCores  = 4096
	minMemory = 1 << 20
)

// Limits is a cap, as the kernel is told it.
type Limits = cgroup.Limits

// Options are the caller's choices that bear on a plan.
type Options struct {
	CPU        float64
	Memory     int64
	Uncapped   bool
	Multiplier float64
	Strict     bool
	Repeat     string
	Labels     map[string]string

	Shard, Shards int
	StartAt       time.Time

	// LoadDir is where the load's files are, if the load is another scenario's.
	LoadDir string

	view *view.View // in which the compose files are read
}

// Plan is a scenario without mistakes, and with every default filled in. A study varies a copy of it.
type Plan struct {
	Name, Dir string
	Limits    Limits
	Uncapped  bool // by choice, or because no process is under the cap
	Trace     bool
	// Calls says that this round records them, NoCalls that none may, and Counting that it is a counting round.
	Calls, NoCalls, Counting bool
	CountSizes               []int // if set, the Operations of a counting round, however long they take
	Build                    []Command
	Compose                  *container.Project // nil without a compose file
	// Groups holds each process with its replicas, in the order in which they start.
	Groups [][]*Member
	// Job is the load's command or tool, or nil. It is the last of the groups, and the load starts it.
	Job  *Member
	Load Load
	// LoadPorts are the local ports that the measured load names. Zero stands for one that the run
	// chooses, or one on another host.
	LoadPorts []int
	// LoadsElsewhere says that some of it goes to another host.
	LoadsElsewhere bool
	Faults         []PlannedFault
	Rare           []string // the requests of which a comparison's round may have too few
	Dropped        []string // of a base: the requests of its own load that the one it is given lacks
	Unscraped      []string // the members that a comparison scrapes on neither side
	Compare        schema.Comparing
	SLOs           []artifacts.SLO
	StartAt        time.Time        // of a shard
	Origin         artifacts.Origin // a study adds the commit

	Ports []Port // all that its texts name
	Links []Link
	// SharesHost says that a second copy of the system would get addresses of its own.
	SharesHost bool
	// Warnings are about the load, and those of its files that could be read before any step. A round is told them again by Connect.
	Warnings []string
	// Made, if set, is where a side's steps have made one of the load's files, or empty if they have not.
	Made func(path string) string

	spec       schema.Scenario
	options    Options
	columns    []string // of the data file, that the load uses
	reusesRows bool     // that has been said
	dataDigest string   // of those; empty if the file could not be read yet
	users      int
	loadFiles  []string
	imports    []string
	loadOf     *Plan // whose load this is, if another's

	hidden      []string           // the columns of data that are secrets
	sentFiles   []string           // whose content the load sends
	variables   map[string]string  // the values of its ${env...} references
	credentials redact.Credentials // of its commands and their environments
}

// resolver records each mistake and goes on, so that all are found at once.
type resolver struct {
	*Plan
	errs       field.Errors
	fixedPorts bool
	// The names of the load's steps, and of those that may be streams.
	stepNames, streamNames []string
}

// Resolve makes the plan of a scenario, or returns all its mistakes as [field.Errors]. It starts nothing.
func Resolve(s schema.Scenario, o Options) (*Plan, error) {
	if o.Multiplier < 0 || math.IsNaN(o.Multiplier) || math.IsInf(o.Multiplier, 0) {
		return nil, fmt.Errorf("the SLO multiplier is %v; it must be above zero", o.Multiplier)
	}
	dir, err := filepath.Abs(s.Dir)
	if err != nil {
		return nil, err
	}
	s.Dir = dir
	return resolve(s, o)
}

// Check finds the same mistakes as [Resolve], and names files by their paths as written.
// It leaves out those that are none in an uncapped run, since no options are known yet.
func Check(s schema.Scenario) error {
	_, err := resolve(s, Options{Uncapped: true})
	return err
}

func resolve(s schema.Scenario, o Options) (*Plan, error) {
	s.Compose = slices.DeleteFunc(slices.Clone(s.Compose), func(file string) bool { return file == "" })
	r := &resolver{Plan: &Plan{
		Name: cmp.Or(s.Name, "scenario"), Dir: s.Dir, Trace: s.Trace, SLOs: objectivesOf(s),
		NoCalls: s.Calls == schema.RecordNever,
		options: o, spec: s, variables: map[string]string{},
		Limits: Limits{
			CPU:    cmp.Or(o.CPU, s.Limits.CPU, defaultCPU),
			Memory: cmp.Or(o.Memory, s.Limits.Memory, DefaultMemory),
			Period: cmp.Or(s.Limits.Period, cgroup.DefaultPeriod),
			Disk:   artifacts.Disk(s.Limits.Disk),
		},
	}}
	if o.LoadDir != "" {
		r.loadOf = &Plan{Dir: o.LoadDir}
	}
	r.Origin.Labels = maps.Clone(o.Labels)
	job := jobEntry(s.Load.Target)
	entries := append(r.entries(s), job...)
	if len(s.Compose) > 0 && r.Compose == nil {
		return nil, r.mistakes() // each reference to a service would be a further mistake
	}
	r.Groups = nameMembers(entries)
	if job != nil {
		r.Job = r.Groups[len(r.Groups)-1][0]
	}
	r.Uncapped = o.Uncapped || !slices.ContainsFunc(entries, func(e entry) bool { return !e.Uncapped })
	r.limits("limits", r.Limits)
	r.Build = r.steps("build", nil, s.Build)
	hasSteps := len(s.Build) > 0
	for i, p := range entries {
		p.Profile = cmp.Or(p.Profile, s.Profile)
		r.process(i, p.path, p.Process)
		hasSteps = hasSteps || len(p.Before)+len(p.After) > 0
	}
	for _, p := range entries {
		if p.Delay != 0 {
			r.delay(p.path+".delay", p.Name, p.Delay)
		}
	}
	r.once(entries)
	r.load(newLoad(s.Load), hasSteps)
	r.Calls = s.Calls == schema.RecordAlways && r.CanRecord()
	if s.Calls == schema.RecordAlways && !r.Calls && len(r.errs) == 0 {
		r.Warnings = append(r.Warnings, "no calls will be recorded: "+r.lacksCalls(slo.Objective{Metric: slo.Calls}, ""))
	}
	for i, f := range s.Faults {
		r.fault(fmt.Sprintf("faults[%d]", i), f)
	}
	for i, objective := range s.SLOs {
		r.objective(fmt.Sprintf("slos[%d]", i), objective)
	}
	r.comparing(s.Compare)
	r.checkPorts(entries)
	r.refuseFixedLoadPorts()
	onlyLoad := len(r.Groups) == 0 || r.Groups[0][0] == r.Job
	r.SharesHost = onlyLoad || len(r.Ports) > 0 && !r.fixedPorts
	if len(r.errs) > 0 {
		return nil, r.mistakes()
	}
	if err := r.shard(o); err != nil {
		return nil, err
	}
	return r.Plan, nil
}

// objectivesOf is the scenario's SLOs, each with the place where it was written, if that is known.
func objectivesOf(s schema.Scenario) []artifacts.SLO {
	slos := make([]artifacts.SLO, len(s.SLOs))
	for i, text := range s.SLOs {
		slos[i].Text = text
		if i < len(s.Source.SLOLines) {
			slos[i].File, slos[i].Line = s.Source.File, s.Source.SLOLines[i]
		}
	}
	return slos
}

// mistakes may quote what a reference stands for.
func (r *resolver) mistakes() field.Errors {
	secrets := r.Secrets()
	for i := range r.errs {
		r.errs[i].Msg = secrets.Text(r.errs[i].Msg)
	}
	return r.errs
}

// CheckQuota refuses a CPU quota that the kernel would refuse.
func CheckQuota(cores float64, period time.Duration) error {
	switch {
	case math.IsNaN(cores) || cores < 0 || cores > maxCores:
		return fmt.Errorf("%v is not a number of cores from 0 to %d", cores, maxCores)
	case cores > 0 && math.Round(cores*float64(period)) < float64(time.Millisecond):
		return fmt.Errorf("%s of a %s period is below the kernel's least quota of 1ms", units.Percent(cores), period)
	}
	return nil
}

func (r *resolver) limits(path string, l Limits) {
	period := cmp.Or(l.Period, cgroup.DefaultPeriod)
	if period < time.Millisecond || period > time.Second {
		r.errs.Add(path+".period", "%s is outside the kernel's range of 1ms to 1s", period)
		period = cgroup.DefaultPeriod
	}
	r.errs.Check(path+".cpu", CheckQuota(l.CPU, period))
	if l.Memory != 0 && l.Memory < minMemory {
		r.errs.Add(path+".memory", "%d bytes is too little for any process; the least is %s", l.Memory, units.Size(minMemory))
	}
	r.errs.Check(path+".disk", cgroup.CheckDisk(l.Disk))
}

func (r *resolver) duration(path string, d, byDefault time.Duration) time.Duration {
	if d < 0 {
		r.errs.Add(path, "%s is negative", d)
	}
	return cmp.Or(d, byDefault)
}
