package ci

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/perfcage/perfcage/internal/text"
)

// BenchFile tells what Bench writes from the output of go test, by its cap or the names of its benchmarks.
var BenchFile = regexp.MustCompile(`(?m)^(cap: (UNCAPPED|\S+% \S+)$|BenchmarkSpan/service=|BenchmarkBudget/layer=|Benchmark\S+/(side=base|capacity|fit)\t)`)

// Bench writes the Go benchmark format. Files of several runs can be joined with cat, which gives
// benchstat its samples.
func Bench(w io.Writer, results []Result) error {
	var b strings.Builder
	for _, r := range results {
		if len(r.Benchmarks) == 0 {
			continue
		}
		// A configuration line lasts until its key comes again, so an empty value is written too.
		for _, pair := range r.Config {
			fmt.Fprintln(&b, strings.TrimSpace(pair[0]+": "+text.Safe(pair[1])))
		}
		for _, bench := range r.Benchmarks {
			fmt.Fprintf(&b, "%s\t%d", benchName(bench.Name), max(bench.N, 1))
			for _, m := range bench.Metrics {
				fmt.Fprintf(&b, "\t%s %s", strconv.FormatFloat(math.Round(m.Value*1e4)/1e4, 'f', -1, 64), oneWord(m.Unit))
			}
			b.WriteString("\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// benchName joins the parts as one word, with a capital after "Benchmark" as the format asks.
func benchName(parts []string) string {
	name := oneWord(strings.Join(parts, "/"))
	first, size := utf8.DecodeRuneInString(name)
	return "Benchmark" + string(unicode.ToUpper(first)) + name[size:]
}

// oneWord is for a name or a unit, which white space would end.
func oneWord(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return '_'
		}
		return r
	}, text.Safe(s))
}
