package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"sync"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// Spans analyses span files of any known format: OTLP JSON or protobuf, Tempo, Jaeger, Zipkin v2, Datadog, Elastic APM,
// the console output of the Go, Python and JavaScript SDKs, the Collector's debug exporter,
// and one span a row in CSV or JSON. A path may also be a folder, a run directory,
// or "-" for opts.Stdin; traces are joined across all of them.
//
// Damaged input gives a report with warnings. The error is for bad options, a file without spans,
// input past a limit, or filters that match nothing.
func Spans(ctx context.Context, paths []string, opts SpanOptions) (*SpanReport, error) {
	objectives, err := opts.check(paths)
	if err != nil {
		return nil, err
	}
	if opts.Export != "" {
		// A pattern after --export gives it the first match, and makes the others inputs.
		comesFirst := filepath.Dir(opts.Export) == filepath.Dir(paths[0]) && opts.Export < paths[0]
		if comesFirst && store.Begins(opts.Export, spans.ExportFile) && store.Begins(paths[0], spans.ExportFile) {
			return nil, fmt.Errorf("export: %s looks like one of the inputs, and would be overwritten; name another file, or remove it", opts.Export)
		}
		release, err := store.Claim("export", opts.Export, spans.ExportFile)
		if err != nil {
			return nil, err
		}
		defer release()
	}
	base := new(judge.Spans)
	if len(opts.Base) > 0 {
		base, err = readSpans(ctx, opts.Base, opts)
		if err != nil {
			return nil, fmt.Errorf("base: %w", err)
		}
	}
	head, err := readSpans(ctx, paths, opts)
	if err != nil {
		return nil, err
	}
	var asked *Waterfall
	if opts.Trace != "" {
		asked, err = traceByID(head, opts.Trace)
		if err != nil {
			return nil, err
		}
	}
	// With SLOs, filters that match nothing are no data, and so a verdict.
	if err := filter(head, opts); err != nil && len(objectives) == 0 {
		return nil, err
	}
	if base.Store != nil {
		if err := filter(base, opts); err != nil {
			return nil, fmt.Errorf("base: %w", err)
		}
	}
	all := head
	if !opts.At.IsZero() && head.Store.Len() > 0 {
		opts.At, err = opts.moment(head.Store)
		if err != nil {
			return nil, err
		}
		base, head = divide(all, opts.At)
	}
	clock := clockOf(all.Store, opts.At)
	zone := clock.Location()
	var groups []SpanGroup
	if opts.GroupBy != "" {
		groups, err = groupSpans(head, opts.GroupBy, !opts.Summary)
		if err != nil {
			return nil, err
		}
	}

	var diagnosis causes.Diagnosis
	var wg sync.WaitGroup
	if !opts.Summary && head.Store.Len() > 0 {
		wg.Go(func() {
			diagnosis = causes.Diagnose(causes.Input{Head: head.Store, Base: base.Store, All: all.Store, Clock: clockIn(zone)})
		})
	}
	r := describe(head, base.Store, opts.Summary, cmp.Or(opts.Slowest, defaultSlowest))
	if !opts.Summary {
		r.Heat = heat(all.Store)
	}
	wg.Wait()
	r.Clock = clock
	if all != head {
		r.AtUnixNs = opts.At.UnixNano()
		r.Notes = append(r.Notes, fmt.Sprintf("the time was read as %s %s; the %s before it are the base", opts.At.Format(fullTime), r.Zone, units.Counted(base.Store.Traces(), "trace")))
	}
	r.Trace, r.GroupBy, r.Groups = asked, opts.GroupBy, groups
	r.Compared = base.Store != nil
	if r.Compared {
		addBase(r, base)
	}
	if len(opts.Base) > 0 {
		for _, w := range qualityWarnings(&base.Store.Quality) {
			r.Warnings = append(r.Warnings, "base: "+w)
		}
	}
	if len(objectives) > 0 {
		r.Multiplier = cmp.Or(opts.Multiplier, 1)
		var results []judge.Result
		for _, o := range objectives {
			result := head.Judge(o, r.Multiplier)
			if lost := head.Store.Quality.Lost(); opts.Strict && result.Met && lost > 0 {
				judge.Distrust(&result, fmt.Sprintf("strict mode wants whole input, and %s records are damaged or could not be used", units.Count(lost)))
			}
			results = append(results, result)
		}
		if opts.Strict {
			judge.Strictly(results)
		}
		r.SLOs = results
		if err := findMistakes(r, objectives); err != nil {
			return nil, err
		}
		r.Verdict, r.Reasons = judge.Tell(judge.Against(results), &Report{SLOs: r.SLOs})
		explainMissed(r, &diagnosis, head.Store, objectives)
	}
	r.Causes, r.Markers = append(r.Causes, diagnosis.Causes...), append(r.Markers, diagnosis.Markers...)
	r.Shift, r.Hints = diagnosis.Shift, diagnosis.Hints
	sumUp(r, diagnosis, head, base, zone)
	addExamples(r, r.Causes, r.Shift, all.Store, base.Store)
	if err := export(ctx, r, all, opts); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r, nil
}

// check refuses what cannot work before anything is read, and parses the SLOs.
func (o *SpanOptions) check(paths []string) ([]slo.Objective, error) {
	all := slices.Concat(paths, o.Base)
	switch stdin := slices.Index(all, "-"); {
	case len(paths) == 0:
		return nil, errors.New("no span files were given")
	case stdin >= 0 && slices.Contains(all[stdin+1:], "-"):
		return nil, errors.New("standard input (-) can be read only once")
	case o.Summary && len(o.Base) > 0:
		return nil, errors.New("a summary is the table alone, and cannot be compared with a base")
	case !o.At.IsZero() && (o.Summary || len(o.Base) > 0):
		return nil, errors.New("a time makes what came before it the base, so it goes with neither another base nor a summary")
	case !(o.Multiplier >= 0) || math.IsInf(o.Multiplier, 0):
		return nil, fmt.Errorf("the multiplier must be above zero, not %v", o.Multiplier)
	case o.Slowest < 0:
		return nil, fmt.Errorf("cannot list %d slowest traces", o.Slowest)
	case !o.Until.IsZero() && !o.Since.Before(o.Until):
		return nil, errors.New("since must be before until")
	}
	var objectives []slo.Objective
	for _, text := range o.SLOs {
		objective, err := slo.Parse(text)
		if err != nil {
			return nil, err
		}
		if objective.Scope != slo.Span {
			return nil, fmt.Errorf("SLO %q is not about spans; write it as span(NAME).p99 < 80ms, or judge a run directory with perfcage check", text)
		}
		objectives = append(objectives, objective)
	}
	return objectives, nil
}

// describe is the report without causes and SLOs. The base, which may be nil, is for the links.
func describe(d *judge.Spans, base *spans.Store, summary bool, slowest int) *SpanReport {
	s := d.Store
	r := &SpanReport{
		Traces: s.Traces(), Summary: summary,
		Warnings: qualityWarnings(&s.Quality), Quality: spanQuality(&s.Quality),
		Operations: []Operation{}, Links: []Link{}, Causes: []Cause{}, Markers: []Marker{},
	}
	r.Warnings = append(r.Warnings, nearTwins(s.Ops)...)
	var wg sync.WaitGroup
	r.Notes = qualityNotes(&s.Quality, summary)
	if !summary {
		wg.Go(func() { describeTraces(r, s, slowest) })
		wg.Go(func() { addLinks(r, s, base) })
	}
	table := tabulate(s, d.Rows, len(s.Ops), !summary)
	if !summary {
		r.OperationExamples = operationExamples(d, table)
	}
	for op, row := range table {
		if row.Count > 0 {
			row.Service, row.Name = s.Ops[op].Service, s.Ops[op].Name
			r.Operations = append(r.Operations, row)
			r.Spans += row.Count
		}
	}
	wg.Wait()
	return r
}
