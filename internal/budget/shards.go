package budget

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

// A Shard is one part of the suite, for one CI job.
type Shard struct {
	Time     time.Duration `json:"time_ns"`
	Tests    []Timing      `json:"tests"`
	Commands []string      `json:"commands"` // for a POSIX shell
}

// Split deals the stream's top-level tests into n shards of even summed time: the longest test
// first, each to the shard that holds least. The longest shard is then within 4/3 of the best possible.
func (s *Stream) Split(n int) []Shard {
	times := map[[2]string]time.Duration{}
	for _, p := range s.packages {
		for _, t := range p.tests {
			if !strings.HasPrefix(t.name, "Benchmark") {
				key := [2]string{p.path, t.name}
				times[key] = max(times[key], t.time)
			}
		}
	}
	var tests []Timing
	for key, took := range times {
		tests = append(tests, Timing{key[0], key[1], took})
	}
	slowestFirst(tests)

	shards := make([]Shard, n)
	names := map[string]map[int][]string{} // by package, then shard
	for _, t := range tests {
		least := 0
		for i := range shards {
			if cmp.Or(cmp.Compare(shards[i].Time, shards[least].Time), cmp.Compare(len(shards[i].Tests), len(shards[least].Tests))) < 0 {
				least = i
			}
		}
		shards[least].Time += t.Time
		shards[least].Tests = append(shards[least].Tests, t)
		if names[t.Package] == nil {
			names[t.Package] = map[int][]string{}
		}
		names[t.Package][least] = append(names[t.Package][least], regexp.QuoteMeta(t.Test))
	}
	for i := range shards {
		shards[i].Tests = append([]Timing{}, shards[i].Tests...)
		shards[i].Commands = commands(names, i)
	}
	return shards
}

// commands runs one shard. In each package the shard with most tests skips the other shards'
// instead of naming its own, so a test that was added after the measurement still runs, once.
func commands(names map[string]map[int][]string, shard int) []string {
	list := []string{}
	var whole []string
	for _, path := range slices.Sorted(maps.Keys(names)) {
		byShard := names[path]
		if len(byShard[shard]) == 0 {
			continue
		}
		if len(byShard) == 1 {
			whole = append(whole, path)
			continue
		}
		flag, chosen := "-run", byShard[shard]
		largest := slices.MaxFunc(slices.Sorted(maps.Keys(byShard)), func(a, b int) int { return len(byShard[a]) - len(byShard[b]) })
		if shard == largest {
			flag, chosen = "-skip", nil
			for other, tests := range byShard {
				if other != shard {
					chosen = append(chosen, tests...)
				}
			}
		}
		pattern := "^(" + strings.Join(slices.Sorted(slices.Values(chosen)), "|") + ")$"
		list = append(list, text.Shell("go", "test", flag, pattern, path))
	}
	if len(whole) > 0 {
		list = append(list, "go test "+text.Shell(whole...))
	}
	return list
}
