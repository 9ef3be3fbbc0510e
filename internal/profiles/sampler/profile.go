package sampler

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/system/view"
	"github.com/perfcage/perfcage/internal/text/units"
)

// worthWarning is the share of the samples that must be unnamed or lost before the run's page says so.
const worthWarning = 0.2

// A namer turns frames into a profile's locations.
type namer struct {
	*profile.Profile
	binaries  map[string]*binaryFile // nil for one that cannot be read
	perfMaps  map[*process]*perfMap
	mappings  map[string]*profile.Mapping
	locations map[place]*profile.Location
	container *containerFiles
	view      *view.View
	programs  heldPrograms
}

// A place is a function in a binary, if it is in one.
type place struct {
	function
	binary string
}

// Profiles names what was sampled, and returns a profile of each kind that was taken. A wait profile may be empty.
func (s *Sampler) Profiles() (byKind map[string]*profile.Profile, warnings []string) {
	t := s.table
	defer t.container.close()
	defer t.programs.close()
	byKind = map[string]*profile.Profile{}
	binaries, perfMaps := map[string]*binaryFile{}, map[*process]*perfMap{}
	build := func(kind, unit string, period int64, fill func(*namer)) {
		value := &profile.ValueType{Type: kind, Unit: unit}
		n := &namer{&profile.Profile{
			SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, value}, PeriodType: value, Period: period,
			TimeNanos: s.Epoch.Add(t.from - t.epoch).UnixNano(), DurationNanos: int64(max(0, t.to-t.from)),
		}, binaries, perfMaps, map[string]*profile.Mapping{}, map[place]*profile.Location{}, t.container, t.view, t.programs}
		fill(n)
		n.notePackages(n.Profile)
		byKind[kind] = n.Profile
	}
	if t.samples > 0 {
		build(profiles.CPU, "nanoseconds", int64(s.period), func(n *namer) { warnings = s.addCPU(n) })
	}
	if s.Explain && s.waits.period() > 0 {
		build(profiles.Wait, "nanoseconds", int64(s.waits.period()), s.waits.addTo)
	}
	if len(s.held) > 0 {
		build(profiles.Faults, "bytes", blockSize, s.addHeld)
	}
	return byKind, slices.Concat(s.problems, warnings)
}

// addCPU puts what could not be named in the profile's comments, and if that is much, among the warnings too.
func (s *Sampler) addCPU(n *namer) (warnings []string) {
	t := s.table
	spied, warnings := s.addSpied(n)
	locations := make([]*profile.Location, len(t.frames))
	whys := make([]string, len(t.frames))
	unnamed, cut := map[string]int64{}, int64(0)
	for _, stack := range t.stacks {
		if spied[stack.python] > 0 {
			continue
		}
		sample := &profile.Sample{Value: []int64{stack.count, stack.count * int64(s.period)}}
		for i, number := range stack.frames {
			f := t.frames[number]
			if locations[number] == nil {
				locations[number], whys[number] = n.name(f)
			}
			switch {
			case f.linked && slices.Contains(sample.Location, locations[number]):
				continue
			case i == 0 && stack.python != 0:
				unnamed["py-spy did not see their Python process; it must be up before the measurement, or be a child that lives for a second"] += stack.count
			case whys[number] == "":
			case i == 0:
				unnamed[whys[number]] += stack.count
			case f.in != nil:
				continue // it may be no code at all
			}
			sample.Location = append(sample.Location, locations[number])
		}
		if n.isCutShort(t, stack) {
			cut += stack.count
		}
		if t.samples <= mostTimes {
			sample.NumLabel = map[string][]int64{profiles.TimeLabel: stack.times}
		}
		n.Sample = append(n.Sample, sample)
	}
	note := func(count int64, what string) {
		share := float64(count) / float64(t.samples+t.lost)
		n.Comments = append(n.Comments, fmt.Sprintf("%s of its samples (%s) %s", units.Percent(share), units.Count(int(count)), what))
		if share >= worthWarning && len(s.problems)+len(warnings) == 0 {
			warnings = append(warnings, n.Comments[len(n.Comments)-1])
		}
	}
	for _, why := range slices.Sorted(maps.Keys(unnamed)) {
		note(unnamed[why], "have no name, since "+why)
	}
	if cut > 0 {
		note(cut, "lack their callers; build the program with -fno-omit-frame-pointer")
	}
	if t.lost > 0 {
		note(t.lost, "were lost, since the machine was too busy to read them in time")
	}
	if slices.ContainsFunc(s.events, func(e *events) bool { return e.userOnly }) {
		n.Comments = append(n.Comments, "time in the kernel is left out; kernel.perf_event_paranoid=1 would show it")
	}
	return warnings
}

// isCutShort reports whether a stack in a compiled program's own code ends too soon to have reached its start.
func (n *namer) isCutShort(t *table, s *stack) bool {
	if len(s.frames) == 0 || len(s.frames) > 2 || s.python != 0 {
		return false
	}
	file := t.frames[s.frames[0]].file
	return n.binaries[file] != nil && n.binaries[file].golang == nil && !strings.Contains(file, ".so")
}

// addSpied puts py-spy's stacks in the place of the interpreter's, and returns its samples of each process. They
// share the CPU time that the kernel counted for the process, since py-spy also sees a thread that only waits for a core.
func (s *Sampler) addSpied(n *namer) (samples map[int]int64, warnings []string) {
	var stacks []spiedStack
	for _, spy := range s.spies {
		some, err := spy.stacks()
		if err != nil {
			warnings = append(warnings, "its Python functions are not named: "+err.Error())
		}
		stacks = append(stacks, some...)
	}
	samples, used := map[int]int64{}, map[int]int64{}
	for _, stack := range stacks {
		samples[stack.pid] += stack.count
	}
	for _, stack := range s.table.stacks {
		used[stack.python] += stack.count * int64(s.period)
	}
	// One that it saw for only a moment keeps the kernel's stacks.
	const mostPerSample = 25
	maps.DeleteFunc(samples, func(pid int, count int64) bool { return pid == 0 || used[pid] > mostPerSample*count*int64(s.period) })
	var total, counted int64
	for _, stack := range stacks {
		if samples[stack.pid] == 0 {
			continue
		}
		sample := &profile.Sample{Value: []int64{stack.count, stack.count * used[stack.pid] / samples[stack.pid]}}
		for _, f := range stack.functions {
			sample.Location = append(sample.Location, n.location(place{function: f}))
		}
		n.Sample = append(n.Sample, sample)
		total += sample.Value[1]
		counted += stack.count
	}
	n.Period = max(n.Period, total/max(1, counted))
	return samples, warnings
}

// name gives a frame's location, and if it has no name, why not and what would give it one.
func (n *namer) name(f frame) (_ *profile.Location, why string) {
	at, why := n.place(f)
	return n.location(at), why
}

func (n *namer) place(f frame) (at place, why string) {
	at = place{function{f.name, f.source, f.line}, f.file}
	switch {
	case f.name != "":
	case f.in != nil:
		if n.perfMaps[f.in] == nil {
			n.perfMaps[f.in] = parseMap(slices.Concat(f.in.dumps, f.in.readMap()))
		}
		at.function = n.perfMaps[f.in].name(f.at, f.upTo)
		why = "they are in compiled code that no perf map lists; Node must keep NODE_OPTIONS, and a JVM needs jcmd and must outlive the measurement"
	case strings.HasPrefix(f.file, "["):
		at.name = f.file
	default:
		if _, tried := n.binaries[f.file]; !tried {
			n.binaries[f.file], _ = openBinary(n.programs.path(n.container.path(n.view, f.file))) // nil says it
		}
		why = filepath.Base(f.file) + " could not be read after the run; leave it in place"
		if b := n.binaries[f.file]; b != nil {
			at.function = b.name(f.at)
			why = filepath.Base(f.file) + " is stripped; install its debug symbols, or build it with them"
		}
	}
	if at.name != "" {
		return at, ""
	}
	at.name = "[" + filepath.Base(cmp.Or(f.file, "compiled code")) + "]"
	return at, why
}

func (n *namer) location(at place) *profile.Location {
	if n.locations[at] != nil {
		return n.locations[at]
	}
	f := &profile.Function{
		ID:         uint64(len(n.Function) + 1),
		Name:       at.name,
		SystemName: at.name,
		Filename:   at.file,
		StartLine:  int64(at.line),
	}
	l := &profile.Location{ID: uint64(len(n.Location) + 1), Line: []profile.Line{{Function: f, Line: f.StartLine}}}
	if at.binary != "" && n.mappings[at.binary] == nil {
		n.mappings[at.binary] = &profile.Mapping{
			ID:             uint64(len(n.Mapping) + 1),
			File:           at.binary,
			HasFunctions:   true,
			HasFilenames:   true,
			HasLineNumbers: true,
		}
		n.Mapping = append(n.Mapping, n.mappings[at.binary])
	}
	l.Mapping = n.mappings[at.binary]
	n.Function = append(n.Function, f)
	n.Location = append(n.Location, l)
	n.locations[at] = l
	return l
}
