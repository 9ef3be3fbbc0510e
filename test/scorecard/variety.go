package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/test/scorecard/varied"
)

// A trial is one random system, with its faults if it has any.
type trial struct {
	seed       uint64
	r          *rand.Rand
	system     *varied.System
	base, head int // traces
	faults     []varied.Fault
}

// newTrial plants each kind in turn, and in one trial of five a second fault beside it.
func newTrial(seed uint64, healthy bool) trial {
	r := rand.New(rand.NewPCG(seed, uint64(3+count(healthy))))
	for {
		t := trial{seed: seed, r: r, system: varied.NewSystem(r), head: int(10 * math.Pow(1000, r.Float64()))}
		t.base = min(10_000, max(10, int(float64(t.head)*math.Pow(3, 2*r.Float64()-1))))
		if healthy {
			return t
		}
		fault, planted := t.system.Plant(r, varied.Kinds[seed/2%uint64(len(varied.Kinds))], t.head)
		if !planted {
			continue
		}
		t.faults = append(t.faults, fault)
		if second, planted := t.system.Plant(r, pick(r, varied.Kinds), t.head, fault); planted && r.IntN(5) == 0 {
			t.faults = append(t.faults, second)
		}
		return t
	}
}

// analyze sets the faulty stretch against the healthy one, or if alone, has it follow that in one file.
func (t trial) analyze(ctx context.Context, dir string, alone bool) (*analyze.SpanReport, error) {
	const anHour = 3_600_000
	write := func(name string, at float64, stretches ...varied.Stretch) error {
		f, err := os.Create(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		return errors.Join(t.system.Write(f, t.r, at, stretches...), f.Close())
	}
	before, after := varied.Stretch{Traces: t.base}, varied.Stretch{Traces: t.head, Faults: t.faults}
	var options analyze.SpanOptions
	var err error
	if alone {
		err = write("head.jsonl", 0, before, after)
	} else {
		options.Base = []string{filepath.Join(dir, "base.jsonl")}
		err = errors.Join(write("base.jsonl", 0, before), write("head.jsonl", anHour, after))
	}
	if err != nil {
		return nil, err
	}
	return analyze.Spans(ctx, []string{filepath.Join(dir, "head.jsonl")}, options)
}

// names reports whether a cause has a fault's service. For a link it may have either end, if its text has the other.
func names(c analyze.Cause, f varied.Fault) bool {
	says := func(service string) bool {
		return slices.Contains(strings.FieldsFunc(c.Text, func(r rune) bool { return strings.ContainsRune(" ,:;()'", r) }), service)
	}
	if f.Kind == varied.LinkDelay {
		return (c.Service == f.Service || c.Service == f.Caller) && says(f.Service) && says(f.Caller)
	}
	return c.Service == f.Service
}

// wrong is empty if the first cause names a fault, or if there is none, and nothing is said to have changed.
func (t trial) wrong(r *analyze.SpanReport, alone bool) string {
	first := append(r.Causes, analyze.Cause{Text: "no cause was found"})[0]
	switch {
	case slices.ContainsFunc(t.faults, func(f varied.Fault) bool { return names(first, f) }):
		return ""
	case len(t.faults) == 0 && alone && r.Shift != nil:
		first.Text = "shift: " + r.Shift.Text
	case len(t.faults) == 0 && (alone || len(r.Causes) == 0): // one file has its slowest requests explained in any case
		return ""
	}
	return fmt.Sprintf("seed %d (%s, %d services, %d and %d traces) %v, but %s in %s: %s",
		t.seed, t.system.Style, t.system.Services(), t.base, t.head, t.faults, first.Kind, first.Service, first.Text)
}

// variety is how many random systems to score, from which seed on, in steps of two.
type variety struct {
	seed            uint64
	cases, controls int
	alone           bool
	keep            string // a folder in which the last trial's files stay
}

func (v variety) score(ctx context.Context) error {
	dir := v.keep
	if dir == "" {
		var err error
		if dir, err = os.MkdirTemp("", "scorecard-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
	}
	var outcomes [2][]outcome // of faults, then of controls
	for i := range v.cases + v.controls {
		healthy := i >= v.cases
		t := newTrial(v.seed+2*uint64(i-count(healthy)*v.cases), healthy)
		r, err := t.analyze(ctx, dir, v.alone)
		if err != nil {
			return err
		}
		group := string(t.system.Style)
		if len(t.faults) == 1 {
			group = string(t.faults[0].Kind)
		} else if len(t.faults) > 1 {
			group = "two at once"
		}
		outcomes[count(healthy)] = append(outcomes[count(healthy)], outcome{group, t.wrong(r, v.alone)})
	}
	named, quiet := tabulate("service named first", outcomes[0]), tabulate("nothing invented", outcomes[1])
	if 100*named < 85*v.cases || 20*quiet < 19*v.controls {
		return errMissed
	}
	return nil
}
