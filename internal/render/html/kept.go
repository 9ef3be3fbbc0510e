package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/store/shelf"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Kept is a run or a study of an artifacts folder.
type Kept struct {
	shelf.Item
	Judged bool // the index lists it among those that it has judged
	// Reported is as much of its report.json as the index shows.
	Reported struct {
		Verdict analyze.Verdict `json:"verdict"`
		Summary string          `json:"summary"`
		Load    struct {
			P50 time.Duration `json:"p50_ns"`
			P99 time.Duration `json:"p99_ns"`
		} `json:"load"`
		Resources struct {
			CPUPerOp time.Duration `json:"cpu_per_op_ns"`
			Memory   int64         `json:"peak_memory_bytes"`
		} `json:"resources"`
	}
}

func studyTable(dir string, all []Kept) block {
	t := table{Head: []string{"", "Study", "Finding"}}
	for _, k := range slices.Backward(all) {
		if k.Question != "" && !k.Judged {
			t.row(pill(k.Reported.Verdict), cell{Text: string(k.Question) + " " + k.Name, Detail: joined(", ", date(k.Started), figure.Origin(k.Origin)), Href: pageLink(dir, k.Dir)},
				cell{Detail: k.Reported.Summary})
		}
	}
	return t.block()
}

// overTime has, for each scenario, its figures run by run, and the runs that the page lists nowhere else.
func overTime(dir string, all []Kept) []block {
	var names []string
	runs := map[string][]Kept{}
	for _, k := range all {
		if k.Question == "" && runs[k.Name] == nil {
			names = append(names, k.Name)
		}
		if k.Question == "" {
			runs[k.Name] = append(runs[k.Name], k)
		}
	}
	blocks := []block{note("Unpaired: each run was made alone, so a difference may be the machine's and not the code's. perfcage trend measures commits side by side.")}
	for _, name := range names {
		own := runs[name][max(0, len(runs[name])-tableRows):]
		t := table{Title: "Other runs of " + name, Fold: len(names) > 3, Head: []string{"", "Run", "p50", "p99", "CPU per op", "Peak memory"}}
		for _, k := range slices.Backward(runs[name]) {
			if r := k.Reported; !k.Judged {
				t.row(pill(k.Reported.Verdict), cell{Text: date(k.Started), Detail: figure.Origin(k.Origin), Href: pageLink(dir, k.Dir)},
					num(only(r.Load.P50 > 0, duration(r.Load.P50))), wide(num(only(r.Load.P99 > 0, duration(r.Load.P99)))),
					wide(num(only(r.Resources.CPUPerOp > 0, duration(r.Resources.CPUPerOp)))), wide(num(only(r.Resources.Memory > 0, units.Size(r.Resources.Memory)))))
			}
		}
		blocks = append(blocks, when(len(own) > 1, runChart(name, own)), t.block())
	}
	return blocks
}

func runChart(name string, runs []Kept) block {
	c := chart{
		title: name + ", unpaired", class: "short", x: axis{low: -0.5, high: float64(len(runs)) - 0.5},
		series: []series{{Name: "p50", Class: "c0"}, {Name: "p99", Class: "c1"}, {Name: "CPU per op", Class: "c2"}},
		label:  func(i int) string { return plain(joined(", ", date(runs[i].Started), figure.Origin(runs[i].Origin))) },
	}
	for i, k := range runs {
		c.xs = append(c.xs, float64(i))
		for j, d := range []time.Duration{k.Reported.Load.P50, k.Reported.Load.P99, k.Reported.Resources.CPUPerOp} {
			c.series[j].values = append(c.series[j].values, cmp.Or(float64(d), math.NaN()))
		}
		if i%(1+len(runs)/4) == 0 {
			c.x.ticks = append(c.x.ticks, tick{At: c.x.at(float64(i)), Label: cmp.Or(fmt.Sprintf("%.7s", k.Origin.Commit), k.Started.UTC().Format("Jan 2 15:04"))})
		}
	}
	c.y = latencies(c.extent())
	return c.block()
}
