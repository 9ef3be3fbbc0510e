package judge

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/judge/report"
	"github.com/perfcage/perfcage/slo"
)

// Counts reads the counting round that speaks for the run, which may be the run itself, or says why there is none.
func (r *Run) Counts() (counts *calls.Counts, lacking string) {
	counted := r.Stored
	if counted.Counting == nil {
		if counted.Counted == "" {
			return nil, "the run counted no calls; put the SLO in its scenario, or set calls: true, and run it again"
		}
		var err error
		counted, err = artifacts.Open(filepath.Join(r.Stored.Dir, r.Stored.Counted))
		if err != nil {
			return nil, "its counting round cannot be read: " + err.Error()
		}
	}
	if briefs := Briefs(&report.Report{Run: counted, Load: report.Load{Planned: counted.Planned}}); !Clean(counted) {
		return nil, "the counting round went wrong: " + strings.Join(briefs, "; ")
	}
	counts, err := calls.Count(counted)
	if err != nil {
		return nil, err.Error()
	}
	return counts, ""
}

func (r *Run) measureCount(o slo.Objective) Result {
	counts, lacking := r.Counts()
	var f calls.Figure
	switch {
	case lacking != "":
	case o.Scope == slo.Op && !slices.Contains(r.Stored.Scenario.Load.Names, o.Name):
		lacking = fmt.Sprintf("no request is named %q; %s", o.Name, existing("requests", r.Stored.Scenario.Load.Names))
	default:
		f, lacking = counts.Of(o)
	}
	if lacking != "" {
		return noData(o, r.Multiplier, "%s", lacking)
	}
	return newResult(o, o.Judge(f.PerOp, len(f.Each), r.Multiplier))
}
