package html

import (
	"cmp"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/text/units"
)

// A flame is one graph's data for the script. Each frame is depth, name index, value and base, in
// depth-first order.
type flame struct {
	Names  []string   `json:"names"`
	Frames [][4]int64 `json:"frames"`
	Diff   bool       `json:"diff"`
	index  map[string]int64
}

func (f *flame) add(frame *analyze.Frame, depth int64) {
	at, ok := f.index[frame.Name]
	if !ok {
		at = int64(len(f.Names))
		f.index[frame.Name] = at
		f.Names = append(f.Names, plain(frame.Name))
	}
	f.Frames = append(f.Frames, [4]int64{depth, at, frame.Value, frame.Base})
	for i := range frame.Children {
		f.add(&frame.Children[i], depth+1)
	}
}

func amount(p analyze.Profile, v int64) string {
	if p.Unit == "bytes" {
		return units.Size(v)
	}
	return duration(v)
}

var profileKinds = map[string]string{
	"cpu": "CPU", "heap": "live heap", "allocs": "allocations", "mutex": "lock waits", "block": "blocking",
	"faults": "resident memory", "wait": "waits",
}

// profileBlocks draws each process's flame graph, the busiest first and open, and then the top
// functions of every profile. With diff, profiles hold head against base.
func profileBlocks(profiles []analyze.Profile, diff bool) []block {
	profiles = slices.Clone(profiles)
	slices.SortStableFunc(profiles, func(a, b analyze.Profile) int {
		if a.Flame == nil || b.Flame == nil {
			return cmp.Compare(flameless(a), flameless(b))
		}
		return cmp.Compare(b.Total-b.Base, a.Total-a.Base)
	})
	var graphs, tables []block
	for _, p := range profiles {
		title := p.Process + ": " + cmp.Or(profileKinds[p.Kind], p.Kind) + ", " + amount(p, p.Total)
		if diff {
			title += " per operation, from " + amount(p, p.Base)
		}
		if p.Flame != nil {
			f := &flame{Diff: diff, index: map[string]int64{}}
			f.add(p.Flame, 0)
			graphs = append(graphs, block{"flame", struct {
				Title string
				Open  bool
				Data  *flame
			}{title, len(graphs) == 0, f}})
		}
		tables = append(tables, topFunctions(p, title, diff))
		for _, lack := range first(p.Notes, listItems) {
			tables = append(tables, note(p.Process+": "+lack))
		}
	}
	if len(tables) > 0 {
		graphs = append(graphs, heading("Top functions"))
	}
	return append(graphs, tables...)
}

func flameless(p analyze.Profile) int {
	if p.Flame == nil {
		return 1
	}
	return 0
}

func topFunctions(p analyze.Profile, title string, diff bool) block {
	t := table{Title: title, Fold: true, Head: []string{"Function", "Own", "With callees"}}
	if diff {
		t.Head = []string{"Function", "Head", "Base"}
	}
	for _, f := range p.Top {
		own, other := num(amount(p, f.Flat)), f.Cum
		own.Bar = float64(f.Flat) / float64(max(p.Total, 1))
		if diff {
			other = f.Base
		}
		t.row(cell{Text: f.Name, Detail: f.Place, Class: "name"}, own, num(amount(p, other)))
	}
	return t.block()
}
