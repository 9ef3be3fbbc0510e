package system

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// The load's own 30 operations keep too little to be seen, and a soak round would pass the cap if it did
// not stop short of it.
func TestALeakUnderALightLoadIsFoundWithinTheCap(t *testing.T) {
	s := newSandbox(t)
	for name, leak := range map[string]int{"sound": 0, "leaking": 16} {
		s.write(name+".yaml", fmt.Sprintf(`limits: {memory: 128M}
processes:
  - {name: api, command: '%s -listen ${api.addr} -leak %d', ready: {tcp: "${api.addr}", stable: 1ms}}
load: {rate: 200, count: 30, http: "http://${api.addr}/work"}
compare: {gates: [memory_growth]}
`, binary(t, "./test/subject"), leak))
	}
	var c analyze.Comparison
	s.run("compare", "sound.yaml", "leaking.yaml", "--json").expect(1).decode(&c)
	if c.Metric != "memory_growth" || len(c.Causes) == 0 || c.Causes[0].Service != "api" ||
		!strings.Contains(c.Causes[0].Name, "remember") {
		t.Fatalf("%s: %+v", c.Summary, c.Causes)
	}
	s.run("check", c.Dir).expect(1, c.Summary)
	s.run("check", c.Dir, "--accept", c.ToAccept[0]).expect(0, "accepted for this change")

	s.run("compare", "sound.yaml", "sound.yaml", "--whole-rounds", "--json").expect(0).decode(&c)
	if !slices.ContainsFunc(
		c.Gates,
		func(g analyze.Gate) bool { return g.Metric == "memory_growth" && g.Verdict == analyze.NoChange },
	) {
		t.Errorf("%+v", c.Gates)
	}
}
