package profiles

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/artifacts"
)

// stacks are counts of samples by their frames: "name file line", outermost first, with "; " between.
type stacks map[string]int64

// stored reads a made-up profile of 100 operations. Each package is "name version path".
func stored(counts stacks, packages ...string) Set {
	p := &profile.Profile{SampleType: []*profile.ValueType{{Unit: "bytes"}}, Period: 4096}
	for _, one := range packages {
		f := append(strings.Fields(one), "")
		p.Comments = append(p.Comments, Package{f[0], f[1]}.Comment(f[2]))
	}
	for stack, count := range counts {
		s := &profile.Sample{Value: []int64{count * p.Period}}
		for _, frame := range slices.Backward(strings.Split(stack, "; ")) {
			f := append(strings.Fields(frame), "", "")
			line, _ := strconv.ParseInt(f[2], 10, 64)
			function := &profile.Function{Name: f[0], Filename: f[1], StartLine: line}
			s.Location = append(s.Location, &profile.Location{Line: []profile.Line{{Function: function}}})
		}
		p.Sample = append(p.Sample, s)
	}
	return Set{[]*Profile{reduce("api", CPU, p)}, 100}
}

const (
	list    = "list /app/server.js 31"
	format  = "format /app/format.js 5"
	qsParse = "parse /app/node_modules/qs/lib/parse.js 200"
	values  = "values /app/node_modules/qs/lib/parse.js 57"
	oldQS   = "qs 6.9.7 /app/node_modules/qs"
	newQS   = "qs 6.10.0 /app/node_modules/qs"
)

func chain(frames ...string) string { return strings.Join(frames, "; ") }

// fan has ten functions under one caller, of which the first is the largest.
func fan(caller, callee string, each int64) stacks {
	all := stacks{}
	for i := range 10 {
		all[strings.TrimPrefix(chain(caller, fmt.Sprintf(callee, i)), "; ")] = each + each/int64(1+9*i)/2
	}
	return all
}

func TestTheFirstGrowthLeadsToWhatChanged(t *testing.T) {
	listChanged := &artifacts.ChangedFiles{Root: "/app", Lines: map[string][][2]int{"server.js": {{31, 33}}}}
	const helper, scan = "f%d /app/node_modules/qs/lib/utils.js 9", "runtime.f%d /go/src/runtime/map.go 9"
	for name, c := range map[string]struct {
		base, head Set
		changed    *artifacts.ChangedFiles
		want       string
		before     float64 // samples that it is compared with
	}{
		"an upgraded library's function, though it has moved": {
			stored(stacks{chain(list, qsParse, "values /old/node_modules/qs/src/parse.js 40"): 20, list: 50}, "qs 6.9.7 /old/node_modules/qs"),
			stored(stacks{chain(list, qsParse, values): 200, list: 50}, newQS), nil,
			"values at parse.js:57 in qs (6.9.7 to 6.10.0), called from list at server.js:31", 20,
		},
		"a function that grew manyfold, though its caller's other work fell": {
			stored(stacks{chain(list, qsParse, values): 10, chain(list, qsParse): 130}, oldQS),
			stored(stacks{chain(list, qsParse, values): 800, chain(list, qsParse): 10}, newQS), nil,
			"values at parse.js:57 in qs (6.9.7 to 6.10.0), called from list at server.js:31", 10,
		},
		"a library that was too quick to be sampled in the base": {
			stored(stacks{list: 50}, oldQS), stored(stacks{chain(list, qsParse, values): 200, list: 50}, newQS), nil,
			"values at parse.js:57 in qs (6.9.7 to 6.10.0), called from list at server.js:31", 0,
		},
		"the caller of an unchanged library": {
			stored(stacks{chain(list, qsParse, values): 20}, oldQS), stored(stacks{chain(list, qsParse, values): 200}, oldQS), nil,
			"list at server.js:31, calling parse at parse.js:200 in qs", 20,
		},
		"one function under several callers": {
			stored(stacks{chain("a /app/a.js 1", format): 10, chain(list, format): 10}),
			stored(stacks{chain("a /app/a.js 1", format): 90, chain(list, format): 100}), nil,
			"format at format.js:5, called from list at server.js:31", 20,
		},
		"a caller with changed lines and the same growth": {
			stored(stacks{chain(list, format): 20}), stored(stacks{chain(list, format): 200}), listChanged,
			"list at server.js:31, calling format at format.js:5", 20,
		},
		"a new wrapper, with none of what it passes on": {
			stored(stacks{chain(list, format): 200}),
			stored(stacks{chain(list, "visit /app/visits.js 2", format): 200, chain(list, "other /app/other.js 1"): 60}), nil,
			"other at other.js:1, called from list at server.js:31", 0,
		},
		"a changed function that waits, under a framework": {
			stored(stacks{list: 50}).Ending(Sleep), stored(stacks{chain(qsParse, list, Sleep): 200}).Ending(Sleep), listChanged,
			"list at server.js:31", 0,
		},
		"a package over which it is spread, with no caller": {
			stored(fan("", helper, 20), oldQS), stored(fan("", helper, 60), newQS), nil,
			"spread over qs (6.9.7 to 6.10.0), most of all f0 at utils.js:9", 211,
		},
		"a package that was written anew": {
			stored(stacks{chain(list, qsParse): 50}, oldQS), stored(fan(list, helper, 20), newQS), nil,
			"spread over qs (6.9.7 to 6.10.0), most of all f0 at utils.js:9, called from list at server.js:31", 50,
		},
		"a runtime of another version": {
			stored(fan("main.list /app/main.go 3", scan, 20), "Go 1.23.4"), stored(fan("main.list /app/main.go 3", scan, 60), "Go 1.24.0"), nil,
			"spread over Go (1.23.4 to 1.24.0), most of all runtime.f0 at map.go:9, called from main.list at main.go:3", 211,
		},
		"a runtime whose functions have other names": {
			stored(fan("runtime.old /go/src/runtime/proc.go 3", scan, 20), "Go 1.23.4"),
			stored(fan("runtime.new /go/src/runtime/proc.go 3", strings.Replace(scan, ".f", ".g", 1), 60), "Go 1.24.0"), nil,
			"spread over Go (1.23.4 to 1.24.0), most of all runtime.g0 at map.go:9", 211,
		},
		"a vendored module's next major version": {
			stored(stacks{"a.io/y.Sum /app/vendor/a.io/y/y.go 3": 20}, "a.io/y v1.9.0"),
			stored(stacks{"a.io/y/v2.Sum /app/vendor/a.io/y/v2/y.go 4": 90}, "a.io/y/v2 v2.0.0"), nil,
			"y/v2.Sum at y.go:4 in a.io/y/v2 (v1.9.0 to v2.0.0)", 20,
		},
		"the caller of what the base had inlined": {
			stored(stacks{list: 100}), stored(stacks{list: 5, chain(list, format): 200}), nil,
			"list at server.js:31, calling format at format.js:5", 100,
		},
		"the caller of what the base had no name for": {
			stored(stacks{chain(list, "[Interpreter]"): 100}), stored(stacks{chain(list, format): 200}), nil,
			"list at server.js:31, calling format at format.js:5", 100,
		},
		"no function, if the base has no names at all": {
			stored(stacks{"[api]": 100}), stored(stacks{chain(list, format): 200}), nil, "code that a side has no names for", 100,
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := Compare("api", c.base, c.head, 100, c.changed)
			g := d.Functions[0]
			if before := math.Round(g.Base * 100 / 4096); g.Label() != c.want || before != c.before || !g.Clear || g.Changed != (c.changed != nil) {
				t.Errorf("got %q against %v samples: %+v", g.Label(), before, g)
			}
			var sum float64
			for _, g := range d.Functions {
				sum += g.Head
			}
			if math.Abs(sum-d.Flame.Value) > 1e-6 {
				t.Errorf("the functions have %v of %v", sum, d.Flame.Value)
			}
		})
	}
}

func TestTwoCausesUnderOneCallerAreBothNamed(t *testing.T) {
	side := func(each int64) Set {
		return stored(stacks{chain(list, format): each + each/10, chain(list, "sign /app/sign.js 1"): each})
	}
	if got := Compare("api", side(20), side(200), 100, nil).Functions; len(got) != 2 || got[0].Name != "format" || got[1].Name != "sign" {
		t.Errorf("got %+v", got)
	}
}

func TestChangedFunctionsAreThoseThatBeginInARange(t *testing.T) {
	head := stored(stacks{
		chain(list, format): 5, format: 5, "other /app/server.js 60": 50, "list /app/routes/server.js 31": 50,
		"f /app/node_modules/x/server.js 31": 50, "main.run example.com/app/cmd/main.go 7": 1,
	})
	changed := &artifacts.ChangedFiles{Root: "/app", Lines: map[string][][2]int{"server.js": {{31, 33}}, "format.js": {{5, 5}}, "api/cmd/main.go": {{7, 9}}}}
	want := []string{"format at format.js:5", "list at server.js:31", "main.run at main.go:7"}
	if got := ChangedFunctions(head, changed); !slices.Equal(got, want) || len(ChangedFunctions(head, nil)) > 0 {
		t.Errorf("got %q", got)
	}
}
