package system

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

func TestAShortCommandsWholeTreeIsCounted(t *testing.T) {
	s := newSandbox(t)
	for _, command := range []string{
		"dd if=/dev/zero bs=24M count=1 of=${self.dir}/out",                       // the file is only page cache
		"dd if=/dev/zero bs=12M count=1 | dd bs=12M iflag=fullblock of=/dev/null", // each holds its buffer until the other's is full
	} {
		s.write("job.yaml", "load:\n  count: 3\n  command: "+command+"\n")
		r := s.run("run", "--json", "job.yaml").report(0)
		if peak := r.Resources.PeakMemory >> 20; peak < 22 || peak > 28 || r.Resources.CPUPerOp < time.Millisecond {
			t.Errorf("%s: a peak of %dM and %s of CPU; want about 24M, and some", command, peak, r.Resources.CPUPerOp)
		}
	}
	s.run("run", "--mem", "16M", "job.yaml").expect(1, "OOM-killed")
}

func TestACommandThatOutlastsItsTimeoutIsEndedWithItsChildren(t *testing.T) {
	s := newSandbox(t)
	s.write("job.yaml", "load: {count: 2, timeout: 50ms, command: 'setsid sleep 600 & sleep 600'}\n")
	if r := s.run("run", "--json", "job.yaml").report(1); r.Load.TimedOut != 2 {
		t.Errorf("%+v", r.Load)
	}
}

func TestFitFindsTheLeastMemoryInWhichAJobFinishes(t *testing.T) {
	s := newSandbox(t)
	s.write("job.yaml", "load: {count: 1, command: dd if=/dev/zero of=/dev/null bs=40M count=1}\n")
	var f analyze.Fit
	if s.run("fit", "--json", "job.yaml").expect(0).decode(&f); f.Boundary.Memory < 40<<20 || f.Boundary.Memory > 47<<20 {
		t.Errorf("%s", f.Summary)
	}
}

func TestEachSideRunsItsOwnCommandAndARegressionNamesItsFunction(t *testing.T) {
	s := newSandbox(t, "git", "cc")
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	source := `volatile long sum;
void parse(void) { for (long i = 0; i < 3000000; i++) sum += i; }
void render(void) { for (long i = 0; i < 1000000; i++) sum += i; }
int main(void) { parse(); render(); }
`
	s.write("convert.c", source)
	s.write(".gitignore", "_artifacts\nconvert\n")
	s.write("job.yaml", "build: [cc -g -o convert convert.c]\nload: {count: 20, command: ./convert}\ncompare: {gates: [cpu_per_op +50%]}\n")
	s.shell("git init -q -b main; " + commitAll)
	s.write("convert.c", strings.Replace(source, "1000000", "15000000", 1))
	var c analyze.Comparison
	if s.run("compare", "job.yaml", "--base-ref", "HEAD", "--json").expect(1).decode(&c); len(c.Causes) == 0 || c.Causes[0].Name != "render" {
		t.Errorf("%s: %+v", c.Summary, c.Causes)
	}
}

func TestBothSidesAreLoadedByTheWorkTreesTool(t *testing.T) {
	s := newSandbox(t, "git")
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	s.write(".gitignore", "_artifacts\n")
	s.write("cost", "10\n")
	s.write("load.sh", `echo cost $(cat "$1")`)
	s.write("api.yaml", `
profile: false
processes: [{name: api, command: 'cp cost ${self.dir}; echo up; exec sleep 600', ready: {log: up, stable: 0}}]
load: {tool: {command: 'sh load.sh ${api.dir}/cost', figures: {cost: {regexp: 'cost (\d+)'}}}}
`)
	s.shell("git init -q -b main; " + commitAll)
	s.write("cost", "20\n")
	s.write("load.sh", `echo cost $(($(cat "$1") / 2))`) // were each side to run its own, this would hide the change
	s.run("compare", "api.yaml", "--base-ref", "HEAD").expect(1, "figure(cost) +100% (5 to 10")
}

func TestStepsAfterTheLoadAreKeptAndMustSucceed(t *testing.T) {
	s := newSandbox(t)
	s.write("api.yaml", `
processes: [{name: api, command: sleep 600, ready: {stable: 0}, after_load: 'wc -l <${self.dir}/rows; exit $STATUS'}]
load: {count: 3, command: 'echo row >>${api.dir}/rows'}
`)
	s.Env = append(s.Env, "STATUS=0")
	r := s.run("run", "--json", "api.yaml").report(0)
	if got := s.read(r.Dir + "/logs/api.after_load.log"); strings.TrimSpace(got) != "3" {
		t.Errorf("the step printed %q", got)
	}
	s.Env = append(s.Env, "STATUS=4")
	s.run("run", "api.yaml").expect(3, "exited with status 4")
}
