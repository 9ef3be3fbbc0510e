package analyze

import (
	"errors"
	"time"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/scenario/slolint"
	"github.com/perfcage/perfcage/slo"
)

// refuseMistakes is for SLOs that are given now. Stored ones are only warned of, so that their runs still open.
func refuseMistakes(in *judge.Run) error {
	bounds := slolint.Of(in.Stored.Scenario.Load)
	if bounds.Length == 0 {
		bounds.Length = in.Elapsed
	}
	var errs []error
	for _, o := range in.Objectives {
		errs = append(errs, slolint.Refuse(o.Objective, bounds))
	}
	return errors.Join(errs...)
}

func looseSLOs(in *judge.Run) []string {
	var warnings []string
	for _, o := range in.Objectives {
		if warning := slolint.Warn(o.Objective, in.Stored, in.Multiplier); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// findMistakes holds each objective against its result, since span files have no timeout.
func findMistakes(r *SpanReport, objectives []slo.Objective) error {
	var errs []error
	for i, o := range objectives {
		errs = append(errs, slolint.Refuse(o, slolint.OfSpans(time.Duration(r.SLOs[i].Observed))))
		if warning := slolint.WarnAlone(o); warning != "" {
			r.Warnings = append(r.Warnings, warning)
		}
	}
	return errors.Join(errs...)
}
