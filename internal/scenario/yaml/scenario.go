// Package yaml reads a scenario file into a [schema.Scenario].
//
// It only maps YAML onto the Go types. What makes a scenario valid is [scenario.Check]'s
// business; its findings are placed on the file's lines beside those of the reader, so that the
// user sees every mistake at once.
package yaml

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/field"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

var scenarioHints = map[string]string{
	"services": "processes", "thresholds": "slos", "objectives": "slos", "resources": "limits", "tracing": "trace", "profiling": "profile",
	"setup": stepsHint, "steps": stepsHint,
	"cpu": underLimits, "memory": underLimits, "disk": underLimits,
	"rate": underLoad, "duration": underLoad, "http": underLoad,
}

const (
	stepsHint   = "steps go under build, or under a process's before or after"
	underLimits = "it belongs one level down, under limits"
	underLoad   = "it belongs one level down, under load"
)

// Load reads and validates the scenario file at path. Mistakes in the file come back together,
// as yamlfile.Mistakes.
func Load(path string) (schema.Scenario, error) { return read(path, scenario.Check) }

// Read is [Load] without the validation, for another commit's file, of which only a part is used.
func Read(path string) (schema.Scenario, error) {
	return read(path, func(schema.Scenario) error { return nil })
}

func read(path string, validate func(schema.Scenario) error) (schema.Scenario, error) {
	file, err := yamlfile.Open(path)
	if err != nil {
		return schema.Scenario{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return schema.Scenario{}, err
	}
	f := file.Root().FieldsWithHints(scenarioHints, "name", "limits", "trace", "profile", "calls", "build", "compose", "processes", "load", "faults", "slos", "compare")
	s := schema.Scenario{
		Name:      f.Get("name").String(),
		Dir:       dir,
		Limits:    readLimits(f.Get("limits")),
		Trace:     f.Get("trace").Bool(),
		Profile:   either(f.Get("profile"), schema.ProfileAlways, schema.ProfileNever),
		Calls:     either(f.Get("calls"), schema.RecordAlways, schema.RecordNever),
		Build:     listOf(f.Get("build"), readStep),
		Compose:   f.Get("compose").Strings(),
		Processes: readProcesses(f.Get("processes")),
		Faults:    listOf(f.Get("faults"), readFault),
		Compare:   readComparing(f.Get("compare")),
		Source:    schema.Source{File: path},
	}
	if s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	var ofRequests []objective
	s.Load, ofRequests = readLoad(f.Need("load"))

	// Check knows an objective by its index in Scenario.SLOs, not by where it was written.
	written := map[string]string{}
	for i, o := range append(readObjectives(f.Get("slos")), ofRequests...) {
		s.SLOs = append(s.SLOs, o.text)
		s.Source.SLOLines = append(s.Source.SLOLines, o.at.Line())
		written[fmt.Sprintf("slos[%d]", i)] = o.at.Path()
	}

	var found field.Errors
	if err := validate(s); err != nil && !errors.As(err, &found) {
		file.Report("", err.Error())
	}
	for _, e := range found {
		if path, ok := written[e.Path]; ok {
			e.Path = path
		}
		file.Report(e.Path, e.Msg)
	}
	if err := file.Err(); err != nil {
		return schema.Scenario{}, err
	}
	return s, nil
}

func isOff(v yamlfile.Value) bool { return v.IsSet() && !v.Bool() }

// either reads a switch that has a third meaning, zero, when it is not set.
func either[T any](v yamlfile.Value, on, off T) (unset T) {
	switch {
	case !v.IsSet():
		return unset
	case v.Bool():
		return on
	}
	return off
}

func readLimits(v yamlfile.Value) schema.Limits {
	f := v.FieldsWithHints(map[string]string{"mem": "memory", "ram": "memory", "cores": "cpu", "io": "disk"},
		"cpu", "memory", "period", "disk")
	return schema.Limits{
		CPU:    yamlfile.As(f.Get("cpu"), units.ParseCPU),
		Memory: yamlfile.As(f.Get("memory"), units.ParseSize),
		Period: positiveDuration(f.Get("period")),
		Disk:   readDisk(f.Get("disk")),
	}
}

func readDisk(v yamlfile.Value) schema.Disk {
	f := v.Fields("read", "write", "iops")
	perSecond := func(text string) (int64, error) { return units.ParseSize(strings.TrimSuffix(text, "/s")) }
	return schema.Disk{
		Read:  yamlfile.As(f.Get("read"), perSecond),
		Write: yamlfile.As(f.Get("write"), perSecond),
		IOPS:  positive(f.Get("iops"), yamlfile.Value.Int),
	}
}

func readComparing(v yamlfile.Value) schema.Comparing {
	f := v.FieldsWithHints(map[string]string{"metrics": "gates", "metric": "gates", "duration": "round"}, "gates", "round", "budget", "patience")
	return schema.Comparing{
		Gates: listOf(f.Get("gates"), yamlfile.Value.String), Round: positiveDuration(f.Get("round")),
		Budget: positiveDuration(f.Get("budget")), Patience: positiveDuration(f.Get("patience")),
	}
}

func readFault(v yamlfile.Value) schema.Fault {
	f := v.FieldsWithHints(map[string]string{"after": "at", "duration": "for", "freeze": "pause"}, "at", "kill", "restart", "pause", "delay", "by", "cpu", "for")
	return schema.Fault{
		At:      duration(f.Need("at")),
		Kill:    f.Get("kill").String(),
		Restart: f.Get("restart").String(),
		Pause:   f.Get("pause").String(),
		Delay:   f.Get("delay").String(),
		By:      positiveDuration(f.Get("by")),
		CPU:     positive(f.Get("cpu"), func(v yamlfile.Value) float64 { return yamlfile.As(v, units.ParseCPU) }),
		For:     positiveDuration(f.Get("for")),
	}
}
