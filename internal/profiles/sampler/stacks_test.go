package sampler

import (
	"fmt"
	"slices"
	"testing"
)

func TestTheLinkRegisterGivesAFramelessFunctionItsCaller(t *testing.T) {
	p := &process{program: "/app", mappings: []mapping{{0x1000, 0x2000, 0, "/app"}, {0x5000, 0x6000, 0, "/libc.so"}}}
	for name, c := range map[string]struct {
		leaf, link, onStack int
		want                string
	}{
		"in the program":             {0x1010, 0x1201, 0x1301, "10 200* 900"},
		"in a library":               {0x5010, 0x1201, 0x1301, "10 200* 900"},
		"deep in a library":          {0x5010, 0x5201, 0x1301, "10 300* 900"},
		"with a frame":               {0x1010, 0x1901, 0x1301, "10 900"},
		"the register holds no code": {0x1010, 7, 0x1301, "10 900"},
	} {
		const abi64 = 2
		fields := slices.Concat([]any{2, c.leaf, 0x1901, abi64, c.link, 8 * stackWords}, slices.Repeat([]any{c.onStack}, stackWords), []any{8 * stackWords})
		var got string
		for _, f := range p.sampled(record(0, 0, fields...)[headerSize:], true) {
			got += fmt.Sprintf(" %x%s", f.at, map[bool]string{true: "*"}[f.linked])
		}
		if got != " "+c.want {
			t.Errorf("%s:%s, want %s", name, got, c.want)
		}
	}
	if frames := p.sampled(record(0, 0, 0, 0, 0)[headerSize:], true); frames != nil {
		t.Errorf("a thread of the kernel has %v", frames)
	}
}

func TestALinkRegisterLeftByTheInnermostFunctionsOwnCallIsNoCaller(t *testing.T) {
	for linked, want := range map[string]int{"leaf": 2, "caller": 3} {
		table := newTable()
		seen := table.sighting(nil, 0, 0, []frame{{name: "leaf"}, {name: linked, linked: true}, {name: "main"}})
		if stack := new(namer).chain(table, seen); len(stack) != want {
			t.Errorf("%s: %v", linked, stack)
		}
	}
}
