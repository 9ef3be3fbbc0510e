package perf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// onHost is a stage with real programs and the real clock, and no cap. Nothing on it may depend on time.
func onHost(t *testing.T) stage {
	t.Setenv("TMPDIR", t.TempDir())
	return stage{T: t, options: Options{Artifacts: t.TempDir(), Lock: t.TempDir(), Uncapped: true}}
}

func script(text string) []string { return []string{"sh", "-c", text} }

func TestACommandIsAnOperation(t *testing.T) {
	s := onHost(t)
	for name, c := range map[string]struct {
		Command
		code int
		said string
	}{
		"exit 0":                  {Command{Command: []string{"true"}}, 0, ""},
		"another status":          {Command{Command: script("echo no such table >&2; exit 3")}, 1, "exited with status 3; it printed: no such table"},
		"a status that is good":   {Command{Command: []string{"false"}, Expect: Match{Status: []int{0, 1}}}, 0, ""},
		"a signal":                {Command{Command: script("kill -9 $$")}, 1, "status 137"},
		"its group is killed":     {Command{Command: script("kill -9 0")}, 1, "ended the shell"},
		"text on either output":   {Command{Command: script("echo 7 rows >&2"), Expect: Match{Contains: "7 rows"}}, 0, ""},
		"text that is missing":    {Command{Command: script("echo 0 rows"), Expect: Match{Contains: "7 rows"}}, 1, "the output lacks"},
		"JSON beside a log":       {Command{Command: script(`echo hi >&2; echo '{"n": 7}'`), Expect: Match{JSON: map[string]string{"n": "7"}}}, 0, ""},
		"more than a pipeful":     {Command{Command: script("seq 200000"), Expect: Match{Regexp: `\n200000\n$`}}, 0, ""},
		"its words stay words":    {Command{Command: []string{"echo", "$HOME; *"}, Expect: Match{Contains: "$HOME; *"}}, 0, ""},
		"it reads no input":       {Command{Command: []string{"cat"}}, 0, ""},
		"its own variables":       {Command{Command: script(`test "$A" = b -a -d ${self.dir}`), Env: map[string]string{"A": "b"}}, 0, ""},
		"a pipeline's first part": {Command{Command: []string{"/bin/sh", "-c", "false | wc -l"}}, 1, "status 1"},
		"a script's first line":   {Command{Command: []string{"/bin/sh", "-c", "false; true || true"}}, 1, "status 1"},
		"no such program":         {Command{Command: []string{"./absent"}}, 3, "absent"},
	} {
		t.Run(name, func(t *testing.T) {
			s.T = t
			r := s.run(Scenario{Load: Load{Target: c.Command, Count: 4, Concurrency: 2}})
			if s.expect(r, c.code, c.said); c.code == 0 && r.Load.OK != 4 {
				t.Errorf("%+v", r.Load)
			}
		})
	}
}

func figureOf(r *analyze.Report, name string) float64 {
	for _, f := range r.Figures {
		if f.Name == name {
			return f.Value
		}
	}
	return -1
}

func TestAToolGivesFigures(t *testing.T) {
	s, dir := onHost(t), t.TempDir()
	r := s.run(Scenario{Dir: dir, SLOs: []string{"figure(rps) > 1000", "figure(p99) < 2ms", "figure(heap) < 3M"}, Load: Load{Target: Tool{
		Command: script(`echo rps 5; echo rps 1200.5; echo p99 850us >&2; echo '{"heap": [2048]}' >out.json`),
		Figures: map[string]Figure{
			"rps":  {Regexp: `rps (\S+)`, Better: "higher"},
			"p99":  {Regexp: `p99 (\S+)`, Unit: "ms"},
			"heap": {File: "out.json", JSON: "heap[0]", Unit: "KB"},
		},
	}}})
	if s.expect(r, 0); figureOf(r, "rps") != 1200.5 || figureOf(r, "p99") != 850e3 || figureOf(r, "heap") != 2<<20 {
		t.Errorf("%+v", r.Figures)
	}
	for slo, code := range map[string]int{"figure(rps) > 1201": 1, "figure(rps) < 5000": 3, "figure(p99) < 2": 3, "figure(absent) < 1": 3} {
		if again, err := analyze.Check(t.Context(), r.Dir, analyze.CheckOptions{SLOs: []string{slo}}); err != nil || again.ExitCode() != code {
			t.Errorf("%s: %v, %+v; want exit %d", slo, err, again, code)
		}
	}
}

func TestAToolWithoutItsFiguresNeverPasses(t *testing.T) {
	s, dir := onHost(t), t.TempDir()
	for _, name := range []string{"old.txt", "log.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("n=1\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	n := map[string]Figure{"n": {Regexp: `n=(\S*)`}}
	for said, tool := range map[string]Tool{
		"exited with status 1":     {Command: script("echo n=1; exit 1"), Figures: n},
		"does not match":           {Command: script("echo m=1"), Figures: n},
		"requests failed: Non-2xx": {Command: script("echo n=1; echo '  Non-2xx or 3xx responses: 5'"), Figures: n},
		"matches fails_on":         {Command: script("echo n=1; echo Non-2xx: 5"), Figures: n, FailsOn: "^Non-2xx"},
		"lacks the expected text":  {Command: script("echo n=1"), Figures: n, Expect: Match{Contains: "0 errors"}},
		"matches in both outputs":  {Command: script("echo n=1; echo n=2 >&2"), Figures: n},
		"log.txt does not match":   {Command: script("echo nothing >>log.txt"), Figures: n, File: "log.txt"},
		"not a number; it printed": {Command: script("echo n=NaN"), Figures: n},
		`"1,234" is not a number`:  {Command: script("echo n=1,234"), Figures: n},
		"negative":                 {Command: script("echo n=-1"), Figures: n},
		"did not write old.txt":    {Command: []string{"true"}, Figures: n, File: "old.txt"},
		"no Go benchmark's result": {Command: script("echo PASS")},
	} {
		s.expect(s.run(Scenario{Dir: dir, Load: Load{Target: tool}}), 1, said)
	}
}

func TestAToolIsComparedByItsFigures(t *testing.T) {
	s := onHost(t)
	benchmark := func(lines string) Tool { return Tool{Command: []string{"printf", lines}} }
	const usual = `BenchmarkA-2 9 100 ns/op 50 MB/s 0 allocs/op\nBenchmarkB-2 9 7 ns/op\n`
	for name, c := range map[string]struct {
		head    string
		verdict analyze.Verdict
		said    string
	}{
		"the same":           {usual, analyze.NoChange, ""},
		"slower":             {strings.Replace(usual, "100 ns", "130 ns", 1), analyze.Regression, `BenchmarkA ns/op) +30%`},
		"a rate that falls":  {strings.Replace(usual, "50 MB", "40 MB", 1), analyze.Regression, `BenchmarkA MB/s) -20%`},
		"a rate that rises":  {strings.Replace(usual, "50 MB", "90 MB", 1), analyze.Improvement, ""},
		"a count from zero":  {strings.Replace(usual, "0 allocs", "1 allocs", 1), analyze.Regression, "(0 to 1"},
		"a rate that stops":  {strings.Replace(usual, "50 MB", "0 MB", 1), analyze.Regression, "-99%"},
		"one that is gone":   {strings.Replace(usual, "BenchmarkB", "BenchmarkC", 1), analyze.Invalid, "only the base has one"},
		"none that is given": {`PASS\n`, analyze.Regression, "new errors"},
	} {
		t.Run(name, func(t *testing.T) {
			s.T = t
			found := s.compare(Load{}, benchmark(usual), benchmark(c.head), CompareOptions{})
			if found.Verdict != c.verdict || !strings.Contains(found.Summary, c.said) {
				t.Errorf("%s: %s", found.Verdict, found.Summary)
			}
		})
	}
}

func TestASecretInABenchmarksNameIsNotStored(t *testing.T) {
	s := onHost(t)
	t.Setenv("SHOP_KEY", "k9x2-w7qp")
	r := s.run(Scenario{Load: Load{Target: Tool{Command: script("echo BenchmarkGet/$KEY 1 5 ns/op"), Env: map[string]string{"KEY": "${env.SHOP_KEY}"}}}})
	if stored := s.read(r.Dir+"/run.json") + s.read(r.Dir+"/report.html"); len(r.Figures) != 1 || strings.Contains(stored, "k9x2-w7qp") {
		t.Errorf("%+v", r.Figures)
	}
}

func TestMistakesInAJobAreNamed(t *testing.T) {
	server := []Process{{Name: "db", Command: []string{"db", "${db.addr}"}}}
	tool := func(f Figure) Load {
		return Load{Target: Tool{Command: []string{"tool"}, Figures: map[string]Figure{"n": f}}}
	}
	command := Command{Command: []string{"job"}}
	for want, s := range map[string]Scenario{
		"load.rate: is the tool's own":   {Load: Load{Target: Tool{Command: []string{"tool"}}, Rate: 5}},
		"add better: higher":             {Load: tool(Figure{Regexp: "x", Unit: "req/s"})},
		"or better: lower":               {Load: tool(Figure{Regexp: `Requests/sec: (\d+)`})},
		"one of regexp and json":         {Load: tool(Figure{})},
		"lower is better for n":          {Load: tool(Figure{Regexp: "x"}), SLOs: []string{"figure(n) > 5"}},
		"must have the unit of n":        {Load: tool(Figure{Regexp: "x", Unit: "ms"}), SLOs: []string{"figure(n) < 5"}},
		`no figure is named "m"`:         {Load: tool(Figure{Regexp: "x"}), SLOs: []string{"figure(m) < 5"}},
		"is told no address":             {Load: tool(Figure{Regexp: "x"}), Processes: server},
		"figures are a tool's":           {Load: Load{Target: command, Count: 1}, SLOs: []string{"figure(n) < 5"}},
		"load.users: is for requests":    {Load: Load{Target: command, Count: 1, Users: &Users{Count: 2}}},
		"cannot hold another mix, a":     {Load: Load{Target: Mix{{Name: "a", Target: command}}, Count: 1}},
		"goes by the name load":          {Load: Load{Target: command, Count: 1}, Processes: []Process{{Name: "load", Command: []string{"x"}}}},
		"no process that is started":     {Load: Load{Target: command, Count: 1}, SLOs: []string{"startup < 1s"}},
		"nothing tells when db is ready": {Load: Load{Target: command, Count: 1}, SLOs: []string{"startup < 1s"}, Processes: []Process{{Name: "db", Command: []string{"db"}}}},
	} {
		if _, err := Run(t.Context(), s, Options{Artifacts: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
