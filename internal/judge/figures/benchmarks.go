package figures

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// mostFigures is many times the benchmarks that a round has time for.
const mostFigures = 10_000

// benchmark is one unit of one benchmark. Its name has no number of CPUs.
type benchmark struct{ pkg, name, cpus, unit string }

// OfBenchmarks reads the Go benchmark format. A figure is named as in "BenchmarkSort/n=10 ns/op", with its package and
// its number of CPUs only where those set it apart. Of one that was run several times, it is the median.
func OfBenchmarks(output io.Reader) (all []artifacts.Figure, err error) {
	values := map[benchmark][]float64{}
	reader := benchfmt.NewReader(output, "the output")
	for reader.Scan() {
		result, isResult := reader.Result().(*benchfmt.Result)
		if !isResult {
			continue // a benchmark that is thereby missing fails whatever names it
		}
		b := benchmark{pkg: result.GetConfig("pkg"), name: "Benchmark" + result.Name.String()}
		if _, parts := result.Name.Parts(); len(parts) > 0 && parts[len(parts)-1][0] == '-' {
			b.cpus = string(parts[len(parts)-1])
			b.name = strings.TrimSuffix(b.name, b.cpus)
		}
		for _, v := range result.Values {
			if b.unit = v.Unit; v.OrigUnit != "" {
				b.unit = v.OrigUnit
			}
			values[b] = append(values[b], v.Value)
			if err := check(v.Value); err != nil {
				return nil, fmt.Errorf("figure %s %s: %w", b.name, b.unit, err)
			}
		}
		if len(values) > mostFigures {
			return nil, fmt.Errorf("the output has more than %s figures; run fewer benchmarks", units.Count(mostFigures))
		}
	}
	switch {
	case reader.Err() != nil:
		return nil, reader.Err()
	case len(values) == 0:
		return nil, errors.New("the output has no Go benchmark's result; for any other tool, say under figures where its numbers are")
	}
	for b, name := range names(slices.Collect(maps.Keys(values))) {
		_, tidy := benchunit.Tidy(1, b.unit) // the reader leaves the unit of a zero as it is
		unit, scale := unitOfBenchmark(tidy)
		value := math.Round(stats.Median(values[b])*scale*1e9) / 1e9 // 9 ns has been 9e-9 s, which a float does not hold
		better := reader.Units().GetBetter(tidy)
		all = append(all, artifacts.Figure{
			Name: name, Value: value, Unit: string(unit), Higher: better > 0 || better == 0 && isRate(unit),
		})
	}
	slices.SortFunc(all, func(a, b artifacts.Figure) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

func names(all []benchmark) map[benchmark]string {
	inPackages, withCPUs, first := map[string]bool{}, map[string]bool{}, map[string]benchmark{}
	for _, b := range all {
		if other, seen := first[b.name]; seen {
			inPackages[b.name] = inPackages[b.name] || other.pkg != b.pkg
			withCPUs[b.name] = withCPUs[b.name] || other.cpus != b.cpus
		} else {
			first[b.name] = b
		}
	}
	named := map[benchmark]string{}
	for _, b := range all {
		name := b.name
		if inPackages[b.name] {
			name = b.pkg + "." + name
		}
		if withCPUs[b.name] {
			name += b.cpus
		}
		named[b] = name + " " + b.unit
	}
	return named
}

// unitOfBenchmark takes a unit as benchfmt has tidied it, in seconds and bytes. ReportMetric may put a word before it, as in p99-sec.
func unitOfBenchmark(tidy string) (unit slo.Unit, scale float64) {
	what, per, _ := strings.Cut(tidy, "/")
	what = what[strings.LastIndexByte(what, '-')+1:]
	switch perSecond := per == "s" || per == "sec"; {
	case what == "B" && perSecond:
		return slo.BytesPerSecond, 1
	case perSecond:
		return slo.PerSecond, 1
	case what == "B":
		return slo.Bytes, 1
	case what == "sec":
		return slo.Nanoseconds, 1e9
	}
	return slo.Count, 1
}
