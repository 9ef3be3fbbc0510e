package promises

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// figures are the verdicts and figures of an answer: the names under each field, as releases spelt them. Between them
// they depend on every kind of data that a run stores. Causes and sentences are left out, and may improve.
var figures = map[string]string{
	"":                    "verdict change low high rounds commit rate fails_at at_least cpu_cores memory_bytes spans traces",
	".slos[]":             "met observed limit n",
	".load":               counts + latencies + "mean_ns throughput",
	".operations[]":       counts + latencies + "count errors",
	".steps[]":            counts + latencies + "commit change low high",
	".shards[]":           counts + latencies,
	".resources":          "cpu_per_op_ns peak_memory_bytes throttled",
	".recoveries[]":       "recovered took_ns",
	".profiles[]":         "total",
	".spans":              "spans traces",
	".spans.operations[]": latencies + "count errors",
	".groups[]":           latencies + "count errors",
	".gates[]":            "verdict change low high",
	".metrics[]":          "base head change",
	".commits[]":          "commit change low high",
	".probes[]":           latencies + "rate cpu_cores memory_bytes held",
	".boundary":           "cpu_cores memory_bytes",
	".fails_at":           "cpu_cores memory_bytes",
}

const (
	counts    = "planned ok failed timed_out unsent "
	latencies = "p50_ns p90_ns p95_ns p99_ns max_ns "
)

func isFigure(path string, value any) bool {
	field, kind := fieldAt(path), jsonType(value)
	dot := strings.LastIndex(field, ".")
	if dot < 0 || kind == "object" || kind == "array" || kind == "null" {
		return false
	}
	return slices.Contains(strings.Fields(figures[field[:dot]]), field[dot+1:])
}

// A change is a figure that a release gave and today does not.
type change struct {
	path    string
	was, is any
}

func (c change) String() string {
	return fmt.Sprintf("%s was %v, is %.200s", c.path, c.was, fmt.Sprint(c.is))
}

// changedFigures holds today's answer to the values of a release's, but not to their names: fields.txt has the names
// that are promised. So a figure whose path is gone need only be somewhere in the answer.
func changedFigures(released, today document) (changes []change) {
	values := slices.Collect(maps.Values(today))
	for _, path := range slices.Sorted(maps.Keys(released)) {
		was := released[path]
		if !isFigure(path, was) {
			continue
		}
		switch is, inPlace := today[path]; {
		case inPlace && !sameValue(was, is):
			changes = append(changes, change{path, was, is})
		case !inPlace && !slices.ContainsFunc(values, func(is any) bool { return sameValue(was, is) }):
			changes = append(changes, change{path, was, "nowhere"})
		}
	}
	return changes
}

// sameValue is exact but for fractions, whose last digits depend on whether the processor fuses a multiplication with
// an addition.
func sameValue(was, is any) bool {
	a, wasNumber := was.(json.Number)
	b, isNumber := is.(json.Number)
	if !wasNumber || !isNumber || !strings.ContainsAny(string(a+b), ".eE") {
		return was == is
	}
	x, _ := a.Float64()
	y, _ := b.Float64()
	return math.Abs(x-y) <= 1e-9*math.Abs(x)
}
