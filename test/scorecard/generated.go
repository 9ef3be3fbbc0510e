package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
)

// An outcome is one scored case. Wrong is empty if the answer was right.
type outcome struct {
	group, wrong string
}

// A scorer writes span files into a folder and puts them to the analyser.
type scorer struct {
	dir         string
	maxRequests int
}

// analyze writes the plan's file and returns a report for each view of it.
func (s scorer) analyze(ctx context.Context, p *plan, views ...string) ([]*analyze.SpanReport, error) {
	head := filepath.Join(s.dir, "head.jsonl")
	if err := simulate(head, p.r, p.system, p.fault, p.requests); err != nil {
		return nil, err
	}
	var reports []*analyze.SpanReport
	for _, view := range views {
		var options analyze.SpanOptions
		if view == inBase {
			options.Base = []string{filepath.Join(s.dir, "base.jsonl")}
			if err := simulate(options.Base[0], p.r, p.system, fault{}, p.requests); err != nil {
				return nil, err
			}
		}
		report, err := analyze.Spans(ctx, []string{head}, options)
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// fault scores the case that the seed gives. The first cause must have the planted kind, service
// and name; a planted marker must come first; a shift must lie within 5% of the file of its moment.
func (s scorer) fault(ctx context.Context, seed uint64) (outcome, error) {
	r := rand.New(rand.NewPCG(seed, 1))
	kind := faultKinds[seed%uint64(len(faultKinds))]
	p := newPlan(r, pick(r, kind.views))
	p.requests = min(p.requests, s.maxRequests)
	kind.plant(p)
	reports, err := s.analyze(ctx, p, p.view)
	if err != nil {
		return outcome{}, err
	}
	wrong := p.check(reports[0])
	if wrong != "" {
		wrong = fmt.Sprintf("seed %d (%s, %s noise, %d requests, %d entry points, %.1f%% struck, %.1fx): want %s %s %s, but %s",
			seed, p.view, p.system.noise, p.requests, len(p.system.entries), 100*p.rate, p.size/p.root.usual(), p.kind, p.site.service, p.site.name, wrong)
	}
	return outcome{kind.name, wrong}, nil
}

func (p *plan) check(report *analyze.SpanReport) string {
	causes, markers := report.Causes, report.Markers
	if p.view == inShift {
		if report.Shift == nil {
			return "no shift was found"
		}
		if at := float64(report.Shift.AtUnixNs-epoch) / 1e6 / interval / float64(p.requests); math.Abs(at-p.from) > 0.05 {
			return fmt.Sprintf("the shift is at %.2f, not %.2f", at, p.from)
		}
		causes, markers = report.Shift.Causes, report.Shift.Markers
	}
	if len(causes) == 0 {
		return "no cause was found"
	}
	if c := causes[0]; c.Kind != p.kind || !p.isNamedBy(c) {
		return c.Kind + ": " + c.Text
	}
	if p.marker[0] != "" && (len(markers) == 0 || [2]string{markers[0].Key, markers[0].Value} != p.marker) {
		return fmt.Sprintf("the markers are %v", markers)
	}
	return ""
}

// isNamedBy takes a query by its table, and a repeated call to another service by its callee.
func (p *plan) isNamedBy(c analyze.Cause) bool {
	switch {
	case p.site.query:
		return c.Service == p.site.service && strings.Contains(c.Text, " "+p.site.table()+" ")
	case p.kind == "more-calls" && strings.HasPrefix(c.Name, "HTTP GET"):
		return strings.Contains(c.Text, " to "+p.site.service+" "+p.site.name+" ")
	}
	return c.Service == p.site.service && (p.anyName || c.Name == p.site.name)
}

// control scores a system with no fault, in two files. Any shift, any marker, and any cause of one
// file against the other is an invention.
func (s scorer) control(ctx context.Context, seed uint64) (outcome, error) {
	r := rand.New(rand.NewPCG(seed, 2))
	p := newPlan(r, inBase)
	p.requests = min(p.requests, s.maxRequests)
	reports, err := s.analyze(ctx, p, inTail, inBase)
	if err != nil {
		return outcome{}, err
	}
	alone, against := reports[0], reports[1]
	var invented string
	switch markers := slices.Concat(alone.Markers, against.Markers); {
	case alone.Shift != nil:
		invented = "shift: " + alone.Shift.Text
	case len(markers) > 0:
		invented = "marker: " + markers[0].Text
	case len(against.Causes) > 0:
		invented = "cause against the base: " + against.Causes[0].Text
	default:
		return outcome{group: p.system.noise + " noise"}, nil
	}
	return outcome{p.system.noise + " noise", fmt.Sprintf("seed %d (%d requests): %s", seed, p.requests, invented)}, nil
}
