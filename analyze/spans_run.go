package analyze

import (
	"context"
	"errors"
	"io/fs"

	"github.com/perfcage/perfcage/internal/spans"
)

// generatorService is the service of the root spans that the engine writes for its operations.
const generatorService = "perfcage"

// readRunSpans reads a run's spans.jsonl. It returns nil, nil if the file is missing or has no
// spans. keep, if not nil, is asked about the start of each trace's root, and the traces that it
// refuses are left out of SLOs.
func readRunSpans(ctx context.Context, path string, keep func(rootStartUnixNs int64) bool) (*spanData, error) {
	d, err := readSpans(ctx, []string{path}, SpanOptions{})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, spans.ErrNoSpans) {
		return nil, nil
	}
	if err != nil || keep == nil {
		return d, err
	}
	d.judged = make([]bool, d.store.Traces())
	for t := range d.judged {
		root, _ := d.operationRoot(t)
		d.judged[t] = keep(d.store.Start[root])
	}
	return d, nil
}

// operationRoot returns the generator's root span in trace t, or failing that its first root.
func (d *spanData) operationRoot(t int) (root int32, ours bool) {
	lo, hi := d.store.Trace(t)
	for root = lo; root < hi; root = d.store.After[root] {
		if d.store.Ops[d.store.Op[root]].Service == generatorService {
			return root, true
		}
	}
	return lo, false
}

// report is the full report of a run's spans. Causes and SLOs belong to the run's own report.
func (d *spanData) report() *SpanReport { return d.describe(false, defaultSlowest) }

// coverage counts the generator's traces that hold at least one span from the system, among those that SLOs judge.
func (d *spanData) coverage() (traced int) {
	s := d.store
	for t := range s.Traces() {
		if _, ours := d.operationRoot(t); !ours || d.judged != nil && !d.judged[t] {
			continue
		}
		for i, hi := s.Trace(t); i < hi; i++ {
			if s.Ops[s.Op[i]].Service != generatorService {
				traced++
				break
			}
		}
	}
	return traced
}
