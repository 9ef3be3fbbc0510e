package profiles

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/perfcage/perfcage/artifacts"
)

const (
	// fewestSamples could show a clear growth; fewer never can.
	fewestSamples = 8
	// The chances of calling sampling noise a growth: over all functions together, and for one.
	clearChance, likelyChance = 0.01, 0.05
	// goPeriod is what a sample is worth in a profile that does not say: that of Go's CPU profiler.
	goPeriod = 10e6
)

// Set is one process's profiles of one kind over some rounds, and the operations that those rounds served.
type Set struct {
	Profiles   []*Profile
	Operations float64
}

// Difference is how a process's cost per operation changed.
type Difference struct {
	Functions []Growth // largest growth first; each sample counts in one
	Flame     *Frame   // Value is the head's, per operation

	collection sums
	baseShare  float64 // of the operations
}

// sums is value per operation, and samples, in the base and in head.
type sums struct{ value, samples [2]float64 }

func (s *sums) add(other sums) {
	for side := range s.value {
		s.value[side] += other.value[side]
		s.samples[side] += other.samples[side]
	}
}

func (s *sums) growth() float64 { return s.value[1] - s.value[0] }

// A comparison is the samples of two sides, with their functions matched.
type comparison struct {
	functions map[string]*function
	samples   []*sample
	versions  map[string][2]string // of the packages that differ
	baseShare float64              // of the operations
	tried     int                  // functions with samples enough to be tested
}

// chance is that of so few of the samples falling on one side. If the cost is the same, they split as the operations do.
func (c *comparison) chance(s sums, side int) float64 {
	split := distuv.Binomial{N: math.Round(s.samples[0] + s.samples[1]), P: []float64{c.baseShare, 1 - c.baseShare}[side]}
	if split.N < fewestSamples {
		return 1
	}
	return split.CDF(math.Round(s.samples[side]))
}

func (c *comparison) likely(s sums) bool { return c.chance(s, 0) < likelyChance }
func (c *comparison) clear(s sums) bool  { return c.chance(s, 0) < clearChance/float64(max(1, c.tried)) }

// Compare sets head against base. The flame tree has at most limit frames. Changed may be nil.
func Compare(process string, base, head Set, limit int, changed *artifacts.ChangedFiles) Difference {
	d := Difference{Flame: &Frame{Name: process}}
	if base.Operations <= 0 || head.Operations <= 0 {
		return d
	}
	d.baseShare = base.Operations / (base.Operations + head.Operations)
	c := &comparison{functions: map[string]*function{}, versions: changedVersions(base, head), baseShare: d.baseShare}
	for side, set := range []Set{base, head} {
		c.read(set, side, changed)
	}
	for _, s := range c.samples {
		titles := make([]string, len(s.frames))
		for i, f := range s.frames {
			titles[i] = f.title
		}
		d.Flame.add(titles, s.value[1], s.value[0])
		if slices.ContainsFunc(titles, collects) {
			d.collection.add(s.sums)
		}
	}
	c.unwrap()
	for _, s := range c.samples {
		c.reduce(s)
	}
	d.Flame.prune(limit)
	c.foldOneSided()
	d.Functions = c.growths()
	slices.SortFunc(d.Functions, func(a, b Growth) int {
		return cmp.Or(cmp.Compare(b.Head-b.Base, a.Head-a.Base), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Place, b.Place))
	})
	return d
}

// collects reports whether a function does the garbage collector's work: in the background, or for one that allocates.
func collects(function string) bool {
	return strings.HasPrefix(function, "runtime.gc") && !strings.HasPrefix(function, "runtime.gcWriteBarrier") ||
		slices.Contains([]string{"runtime.bgsweep", "runtime.sweepone", "runtime.bgscavenge", "runtime.wbBufFlush"}, function)
}

// AllCollection is the growth of all garbage collection in the processes together. A setting that they share
// spreads its cost too thinly for any one function of one process to stand out.
func AllCollection(differences []Difference) Growth {
	g := Growth{Name: Collector}
	var base, all, expected float64
	for _, d := range differences {
		c := d.collection
		g.Base, g.Head = g.Base+c.value[0], g.Head+c.value[1]
		n := c.samples[0] + c.samples[1]
		base += c.samples[0]
		all += n
		expected += n * d.baseShare
	}
	if all >= fewestSamples {
		chance := distuv.Binomial{N: math.Round(all), P: expected / all}.CDF(math.Round(base))
		g.Clear, g.Likely = chance < clearChance, chance < likelyChance
	}
	return g
}
