package slo

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var fullTable = flag.Bool("queues", false, "print the table of docs/benchmarks.md, from many more runs")

// queue is one server with Poisson arrivals, at one a millisecond.
type queue struct {
	name        string
	utilisation float64
	fixed       bool // service times; otherwise exponential
	// pauses is the mean time between stops of the world, which are random unless regular.
	pauses  float64
	regular bool
}

const pauseLength = 20.0

// run returns n operations' latencies, once the queue has forgotten that it began empty.
func (q queue) run(random *rand.Rand, n int) Samples {
	const forget = 2000
	samples := make(Samples, 0, n)
	now, free, pause := 0.0, 0.0, math.Inf(1)
	draw := func(mean float64, fixed bool) float64 {
		if fixed {
			return mean
		}
		return mean * random.ExpFloat64()
	}
	service := q.utilisation
	if q.pauses > 0 {
		pause, service = random.Float64()*q.pauses, service-pauseLength/q.pauses
	}
	for i := range forget + n {
		now += random.ExpFloat64()
		for ; pause < now; pause += draw(q.pauses, q.regular) {
			free = max(free, pause) + pauseLength
		}
		free = max(free, now) + draw(service, q.fixed)
		if i >= forget {
			samples = append(samples, Sample{At: time.Duration(now * 1e6), Latency: time.Duration((free - now) * 1e6)})
		}
	}
	return samples
}

func queues(utilisations ...float64) (all []queue) {
	for _, q := range []queue{{name: "M/M/1"}, {name: "M/D/1", fixed: true}, {name: "regular pauses", pauses: 500, regular: true}, {name: "random pauses", pauses: 200}} {
		for _, q.utilisation = range utilisations {
			all = append(all, q)
		}
	}
	return all
}

// supported is the share of runs of n samples that support a percentile under each multiple of its true value.
func (q queue) supported(ppm, n, runs int, multiples ...float64) []float64 {
	random, o := rand.New(rand.NewPCG(uint64(n), 12)), Objective{Scope: Run, Metric: Percentile, PPM: ppm}
	truth, shares := o.Evaluate(q.run(random, 1000*runs), 0, 0, 1).Observed, make([]float64, len(multiples))
	for samples := range slices.Chunk(q.run(random, n*runs), n) {
		for i, multiple := range multiples {
			o.Limit = multiple * truth
			if r := o.Evaluate(samples, 0, 0, 1); r.Met && r.Evidence == Supported {
				shares[i] += 1 / float64(runs)
			}
		}
	}
	return shares
}

func TestSupportMeansWhatItSaysInAQueue(t *testing.T) {
	for _, q := range queues(0.3, 0.8) {
		shares := q.supported(990_000, 1000, 300, 0.99, 4)
		if shares[0] > 0.05 {
			t.Errorf("%s at %v: supported in %.3f of runs that truly miss", q.name, q.utilisation, shares[0])
		}
		// With pauses, caution costs more than that; docs/benchmarks.md has the figures.
		if q.pauses == 0 && shares[1] < 0.9 {
			t.Errorf("%s at %v: supported in only %.3f of runs at a quarter of the limit", q.name, q.utilisation, shares[1])
		}
	}
}

func TestQueueTable(t *testing.T) {
	if !*fullTable {
		t.Skip("pass -queues to print it")
	}
	const runs = 1000
	for _, q := range queues(0.3, 0.5, 0.7, 0.8, 0.9) {
		row := fmt.Sprintf("| %s | %v |", q.name, q.utilisation)
		for _, c := range [][2]int{{990_000, 600}, {990_000, 1000}, {990_000, 3000}, {950_000, 1000}, {500_000, 1000}} {
			shares := q.supported(c[0], c[1], runs, 0.99, 4)
			row += fmt.Sprintf(" %.1f / %.0f |", 100*shares[0], 100*shares[1])
		}
		fmt.Println(row)
	}
}
