package system

import (
	"fmt"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// amend changes the scenario, and commits that with a message.
func (s *sandbox) amend(message string, oldAndNew ...string) {
	s.write("api.yaml", strings.NewReplacer(oldAndNew...).Replace(s.read("api.yaml")))
	s.must("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qam", message, "--allow-empty")
}

func TestOnlyAnAcceptedCostLoosensAGate(t *testing.T) {
	s := newHistory(t, "500", "3000")
	s.amend("loosen the gate", "p50 +80%", "p50 +5000%")
	var c analyze.Comparison
	s.run("compare", "api.yaml", "--base-ref", "c0", "--json").expect(1).decode(&c)
	if len(c.ToAccept) != 1 || c.Gates[0].Tolerance != 0.8 || c.Gates[0].Ceiling != 4 {
		t.Fatalf("%q, %+v", c.ToAccept, c.Gates)
	}
	s.run("check", c.Dir).expect(1, "Perf-Accept: "+c.ToAccept[0])
	s.run("check", c.Dir, "--accept", "p50 +100%").expect(1)
	s.run("check", c.Dir, "--accept", "search +40%").expect(2, "is no cost to accept")
	s.run("summary", c.Dir).expect(1, "regression against the base")

	s.amend("it is deliberate\n\nPerf-Accept: p50 +3000%")
	s.run("compare", "api.yaml", "--base-ref", "c0").expect(0, "accepted for this change: p50 +3000%")
	s.run("summary", "_artifacts").expect(0, "accepted: p50 +3000%")

	// Once that is merged, it allows nothing.
	s.amend("tighten the gate", "p50 +5000%", "p50 +80%")
	s.shell("echo 20000 >work")
	s.run("compare", "api.yaml", "--base-ref", "HEAD").expect(1)
}

func TestARequestThatIsDroppedNeedsAccepting(t *testing.T) {
	s := newHistory(t, "500")
	const one, search = `http: "http://${api.addr}/work"`, `, {name: search, http: "http://${api.addr}/work"}`
	s.amend("two requests", one, "mix: [{name: list, "+one+"}"+search+"]")
	s.amend("one request", search, "")
	s.run("compare", "api.yaml", "--base-ref", "HEAD^").expect(3, "takes that request out of the load", "Perf-Accept: op(search)\n")
	s.Env = append(s.Env, "PERF_ACCEPT=memory; op(search)")
	s.run("compare", "api.yaml", "--base-ref", "HEAD^").expect(0, "accepted for this change: memory")
}

func TestEmptyRepliesAndASlowStartAreRegressions(t *testing.T) {
	s := newSandbox(t, "python3")
	for side, size := range map[string]int{"base": 20_000, "empty": 0, "late": 20_000} {
		s.write(side+".txt", strings.Repeat("x", size))
		s.write(side+".yaml", fmt.Sprintf(`name: page
profile: false
processes:
  - name: web
    command: 'cp %s.txt ${self.dir}/page; sleep %d; exec python3 -m http.server -b 127.0.0.1 -d ${self.dir} ${web.port}'
    ready: {tcp: "${web.addr}", stable: 1ms}
load: {count: 20, http: "http://${web.addr}/page"}
compare: {gates: [startup +200%%]}
`, side, map[string]int{"late": 2}[side]))
	}
	s.run("compare", "base.yaml", "empty.yaml").expect(1, "reply_size", "did not do the same work")
	s.run("compare", "base.yaml", "late.yaml", "--whole-rounds").expect(1, "startup +")
}
