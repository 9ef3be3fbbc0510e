package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

const suggestedSpans = 3

// figureNoise is the least room that a tool's figure is given.
const figureNoise = 0.2

// suggestFlags is check's --suggest.
type suggestFlags struct {
	on       bool
	headroom float64
}

type suggestion struct {
	SLO      string   `json:"slo"`
	Observed float64  `json:"observed"`
	Unit     slo.Unit `json:"unit"`
}

func addSuggest(cmd *cobra.Command) *suggestFlags {
	f := &suggestFlags{headroom: defaultHeadroom}
	cmd.Flags().BoolVar(&f.on, "suggest", false, "propose SLOs from what the run measured, in place of a verdict")
	addParsed(cmd, &f.headroom, units.ParseShare, "headroom", "share", "with --suggest, the room above each figure; tails get twice that (default 50%)")
	return f
}

func (f *suggestFlags) print(cmd *cobra.Command, r *analyze.Report) error {
	headroom := f.headroom
	if err := fitToSuggestFrom(r); err != nil {
		return fmt.Errorf("no SLOs can be drawn from this run: %w", err)
	}
	list, note := suggest(r, headroom), stillGrowing(r.Resources)
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		result := map[string]any{"headroom": headroom, "tail_headroom": 2 * headroom, "slos": list}
		if note != "" {
			result["note"] = note
		}
		return store.EncodeJSON(cmd.OutOrStdout(), result)
	}
	var rows [][]string
	for _, s := range list {
		quoted := "'" + strings.ReplaceAll(s.SLO, "'", "''") + "'" // YAML's single quotes leave " and \ alone
		rows = append(rows, []string{"- " + quoted, "# measured " + s.Unit.Format(s.Observed)})
	}
	if note != "" {
		note = "# " + note + "\n"
	}
	capped := ""
	if r.Uncapped {
		capped = ", UNCAPPED"
	}
	_, err := io.WriteString(cmd.OutOrStdout(), fmt.Sprintf("# From one run of %s operations%s. Headroom is %s, and %s for tails, plus room for noise.\n%sslos:\n%s",
		units.Count(r.Load.Planned), capped, units.Percent(headroom), units.Percent(2*headroom), note, text.Table("  ", "", rows)))
	return err
}

// fitToSuggestFrom refuses a run whose figures are not those of a working system. A missed SLO is no
// obstacle: a wrong limit is a reason to ask.
func fitToSuggestFrom(r *analyze.Report) error {
	switch {
	case r.Run.State != artifacts.Complete:
		return fmt.Errorf("its state is %s, not complete", r.Run.State)
	case len(r.Run.Problems) > 0:
		return errors.New(r.Run.Problems[0])
	case r.Resources.OOMKills > 0 || judge.DiedUnderLoad(r.Run):
		return errors.New("a process died")
	case r.Load.OK == 0:
		return errors.New("no operation succeeded")
	case r.Load.TimedOut+r.Load.Unsent > 0:
		return errors.New("operations timed out or were never sent, so its latencies are only lower bounds")
	}
	return nil
}

func suggest(r *analyze.Report, headroom float64) []suggestion {
	var list []suggestion
	add := func(metric string, unit slo.Unit, observed, limit float64) {
		line := metric + " < " + unit.Format(roundLimit(unit, limit, 1))
		if metric == string(slo.Throughput) || strings.HasPrefix(metric, "figure(") && limit < observed {
			line = metric + " > " + unit.Format(roundLimit(unit, limit, -1))
		}
		// The grammar refuses a limit that could never be missed, such as errors < 120%.
		if _, err := slo.Parse(line); err == nil && observed > 0 {
			list = append(list, suggestion{line, observed, unit})
		}
	}
	room := margin(headroom)
	latencies := func(scope string, l analyze.Load) {
		add(scope+"p50", slo.Nanoseconds, float64(l.P50), room.median(l))
		if name, observed, limit := room.tail(l); name != "" {
			add(scope+name, slo.Nanoseconds, observed, limit)
		}
	}
	for _, f := range r.Figures { // one number says nothing of its noise, so it has the room of a tail
		limit := f.Value * (1 + 2*headroom + figureNoise)
		if f.Higher {
			limit = f.Value * f.Value / limit
		}
		add("figure("+subject(f.Name)+")", slo.Unit(f.Unit), f.Value, limit)
	}
	timed := r.Run.Scenario.Load.Kind != artifacts.ToolLoad
	if timed {
		latencies("", r.Load)
	}
	for _, l := range r.Phases {
		latencies("phase("+l.Name+").", l)
	}
	add("errors", slo.Share, float64(r.Load.Failed)/float64(r.Load.Planned), room.errors(r.Load))
	if timed && r.Run.Scenario.Load.Rate == 0 { // at a fixed rate, throughput is the scenario's and not the system's
		add("throughput", slo.PerSecond, r.Load.Throughput, room.throughput(r.Load))
	}
	if used := r.Resources; used.Measured {
		if timed {
			add("cpu_per_op", slo.Nanoseconds, float64(used.CPUPerOp), room.cpu(used.CPUPerOp, r.Load.OK))
		}
		if stillGrowing(used) == "" {
			add("memory", slo.Bytes, float64(used.PeakMemory), room.memory(used.PeakMemory))
		}
		if g := used.Growth; g.Level() {
			add("memory_growth", slo.BytesPerSecond, g.High, 2*g.High*(1+2*headroom))
		}
	}
	if len(r.Operations) > 1 {
		for _, l := range r.Operations {
			latencies("op("+subject(l.Name)+").", l)
		}
	}
	for _, o := range heaviestSpans(r.Spans) {
		scope := "span(" + subject(o.Name) + ", service=" + subject(o.Service) + ")."
		add(scope+"p50", slo.Nanoseconds, float64(o.P50Ns), room.typical(float64(o.P50Ns)))
		// This is the line that catches an N+1.
		list = append(list, suggestion{fmt.Sprintf("%sper_trace <= %d", scope, room.calls(o)), float64(o.MaxPerTrace), slo.Count})
	}
	return list
}

// stillGrowing says why the peak of memory is no figure to set a limit by, or nothing.
func stillGrowing(used analyze.Resources) string {
	if used.Growth == nil || !used.Growth.Rising {
		return ""
	}
	return fmt.Sprintf("No limit on memory: it was still growing by %s, so its peak of %s is only where the run ended. "+
		"Run it for longer, with memory_growth < 1M/min.", units.SizeRate(used.Growth.PerSecond), units.Size(used.PeakMemory))
}

// heaviestSpans is the system's operations that hold most of the critical path.
func heaviestSpans(spans *analyze.SpanReport) []analyze.Operation {
	if spans == nil {
		return nil
	}
	ops := slices.DeleteFunc(slices.Clone(spans.Operations), func(o analyze.Operation) bool {
		return o.Service == "perfcage" || o.OwnTime == nil || o.CriticalNs == 0
	})
	slices.SortStableFunc(ops, func(a, b analyze.Operation) int { return cmp.Compare(b.CriticalNs, a.CriticalNs) })
	return ops[:min(len(ops), suggestedSpans)]
}

func subject(name string) string {
	if name == "" || name != text.Safe(name) || strings.ContainsAny(name, ` ,"'()<>=\`) {
		return strconv.Quote(name)
	}
	return name
}

// roundLimit moves x to the next figure of two digits, up or down by direction. It always moves,
// so that the run meets the limit even with no headroom.
func roundLimit(unit slo.Unit, x, direction float64) float64 {
	scale := 1.0
	switch unit {
	case slo.Bytes:
		scale = math.Pow(1024, math.Floor(math.Log2(x)/10))
	case slo.BytesPerSecond: // it is written for a minute
		return roundLimit(slo.Bytes, 60*x, direction) / 60
	case slo.Nanoseconds:
		x = max(x, 10) // there are no parts of a nanosecond
	}
	step := scale * math.Pow(10, math.Floor(math.Log10(x/scale))-1)
	return direction * (math.Floor(direction*x/step+1e-9) + 1) * step
}
