package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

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

func (s scorer) analyze(ctx context.Context, head, base []byte) (*analyze.SpanReport, error) {
	var options analyze.SpanOptions
	if base != nil {
		options.Base = []string{filepath.Join(s.dir, "base.jsonl")}
		if err := os.WriteFile(options.Base[0], base, 0o600); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(s.dir, "head.jsonl")
	if err := os.WriteFile(path, head, 0o600); err != nil {
		return nil, err
	}
	return analyze.Spans(ctx, []string{path}, options)
}

// fault scores the case that the seed gives. The first cause must have the planted kind, service
// and name; a planted marker must come first; a shift must lie within 5% of the file of its moment.
func (s scorer) fault(ctx context.Context, seed uint64) (outcome, error) {
	r := rand.New(rand.NewPCG(seed, 1))
	kind := faultKinds[seed%uint64(len(faultKinds))]
	p := newPlan(r, pick(r, kind.views))
	p.requests = min(p.requests, s.maxRequests)
	kind.plant(p)
	var base []byte
	if p.view == inBase {
		base = simulate(r, p.system, fault{}, p.requests)
	}
	report, err := s.analyze(ctx, simulate(r, p.system, p.fault, p.requests), base)
	if err != nil {
		return outcome{}, err
	}
	wrong := p.check(report)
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
	if c := causes[0]; c.Kind != p.kind || c.Service != p.site.service || c.Name != p.site.name {
		return c.Kind + ": " + c.Text
	}
	if p.marker[0] != "" && (len(markers) == 0 || [2]string{markers[0].Key, markers[0].Value} != p.marker) {
		return fmt.Sprintf("the markers are %v", markers)
	}
	return ""
}

// control scores a system with no fault, in two files. Any shift, any marker, and any cause of one
// file against the other is an invention.
func (s scorer) control(ctx context.Context, seed uint64) (outcome, error) {
	r := rand.New(rand.NewPCG(seed, 2))
	p := newPlan(r, inBase)
	p.requests = min(p.requests, s.maxRequests)
	head := simulate(r, p.system, fault{}, p.requests)
	alone, err := s.analyze(ctx, head, nil)
	if err != nil {
		return outcome{}, err
	}
	against, err := s.analyze(ctx, head, simulate(r, p.system, fault{}, p.requests))
	if err != nil {
		return outcome{}, err
	}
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
