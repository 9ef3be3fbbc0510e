package system

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// newHistory commits each amount of work in turn, and tags it c0, c1 and so on. One that is no number does not build.
func newHistory(t *testing.T, works ...string) *sandbox {
	s := newSandbox(t, "git")
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null")
	s.write(".gitignore", "_artifacts\nstep.md\nbin\n")
	s.write("api.yaml", fmt.Sprintf(`name: api
profile: false
build: ['echo >>%s/../builds; expr $(cat work) + 0 >${build.dir}/work']
processes:
  - {name: api, command: 'exec %s -listen ${api.addr} -work $(cat ${build.dir}/work)', ready: {tcp: "${api.addr}", stable: 1ms}}
load: {concurrency: 1, duration: 150ms, http: "http://${api.addr}/work"}
compare: {gates: [p50 +80%%]}
`, s.Dir, binary(t, "./test/subject")))
	script := "git init -q -b main"
	for i, work := range works {
		script += fmt.Sprintf("; echo %s >work; echo %d >number; %s; git tag c%[2]d", work, i, commitAll)
	}
	s.shell(script)
	return s
}

func (s *sandbox) hash(ref string) string { return strings.TrimSpace(s.must("git", "rev-parse", ref)) }

func TestBisectStepsOverABrokenCommitAndLeavesTheRepositoryAlone(t *testing.T) {
	s := newHistory(t, "500", "500", "500", "broken", "500", "3000", "3000")
	s.shell("echo 1 >work; git add work; echo 2 >work")
	state := func() string {
		return s.must("sh", "-c", "git rev-parse HEAD; git worktree list; git diff; git diff --cached; git stash list")
	}
	before := state()
	var b analyze.Bisection
	s.run("bisect", "api.yaml", "--good", "c0", "--bad", "c6", "--json", "--label", "job=night").expect(1).decode(&b)
	if b.Commit != s.hash("c5") || b.Subject != "change" || b.Low == nil || *b.Low <= 0 || len(b.Broken) != 1 {
		t.Errorf("%+v", b)
	}
	s.run("check", b.Dir).expect(1, b.Summary, "stepped over", "does not build")
	expectInFile(t, filepath.Join(s.Dir, b.Dir, "study.json"), fmt.Sprintf("%q,\n    \"branch\": \"main\",\n    \"dirty\": true,\n    \"labels\": {\n      \"job\": \"night\"", s.hash("c6")))
	expectInFile(t, filepath.Join(s.Dir, b.Tried[0].Dir, "report.html"), `<a id="up" href="./../../report.html">`)

	built := s.read("../builds")
	s.run("bisect", "api.yaml", "--good", "c0", "--bad", "c4").expect(0, "no commit is blamed")
	if s.read("../builds") != built || state() != before {
		t.Error("a commit was built again, or the repository has changed")
	}
}

func TestABrokenCommitThatHidesTheAnswerGivesARange(t *testing.T) {
	s := newHistory(t, "500", "500", "broken", "3000")
	s.run("bisect", "api.yaml", "--good", "c0", "--json").expect(1, `"commit": ""`, "one of the 2 commits after "+s.hash("c1")[:10])
	s.run("bisect", "api.yaml", "--good", "c2").expect(3, "choose another end")
}

func TestAKilledBisectionGoesOn(t *testing.T) {
	s := newHistory(t, "500", "3000", "3000", "3000")
	j := s.start("bisect", "api.yaml", "--good", "c0")
	j.await("the search to begin", func() bool {
		pairs, _ := os.ReadDir(filepath.Join(s.Dir, "_artifacts/api-bisect/latest/comparisons"))
		return len(pairs) > 1
	})
	j.signal(syscall.SIGKILL)
	j.wait()
	s.run("check", "_artifacts/api-bisect").expect(3, "goes on from here")
	s.run("bisect", "api.yaml", "--good", "c0").expect(1, "going on from", "first bad commit is "+s.hash("c1")[:10])
	if studies, _ := filepath.Glob(filepath.Join(s.Dir, "_artifacts/api-bisect/2*")); len(studies) != 1 {
		t.Error(studies)
	}
}

func TestTrendCatchesACreepThatNoCommitShows(t *testing.T) {
	s := newHistory(t, "1000", "1400", "1950", "2700", "3700")
	var trend analyze.Trend
	s.run("trend", "api.yaml", "--range", "c0..c4", "--json").expect(1, "crept in").decode(&trend)
	if c := trend.Commits; len(c) != 4 || c[0].Commit != s.hash("c1") || c[0].Change >= c[3].Change || c[1].Low == nil {
		t.Errorf("%+v", c)
	}
	s.run("check", trend.Dir).expect(1, "●", "comparisons/")
	expectInFile(t, filepath.Join(s.Dir, trend.Dir, "report.html"), `href="./comparisons/`)
	s.run("trend", "api.yaml", "--range", "c0..", "--commits", "2", "--budget", "1ms").expect(3, "INCONCLUSIVE", "goes on from here")
}

func TestTheNightlyWorkflowBisectsARedTrend(t *testing.T) {
	s := newHistory(t, "500", "500", "3000")
	s.shell("git tag v1.0.0 c0; mkdir bin; ln -s " + binary(t, "./cmd/perfcage") + " bin/perfcage")
	steps := workflowSteps(t, nightlyWorkflow)
	runStep(s, steps[len(steps)-1], s.Dir, "SCENARIO=api.yaml").expect(1, "it steps up at c2", "first bad commit is "+s.hash("c2")[:10])
}

func TestAHistoryThatCannotBeWalkedIsAClearError(t *testing.T) {
	s := newHistory(t, "1", "2", "3")
	s.shell("git checkout -qb side c1; echo 9 >work; " + commitAll + "; git checkout -q main; git clone -q --depth 1 --no-single-branch file://$PWD shallow")
	for args, want := range map[string]string{
		"bisect api.yaml --good nowhere":             `no revision "nowhere"`,
		"bisect api.yaml --good c2 --bad c0":         "swap them",
		"bisect api.yaml --good side":                "no ancestor",
		"bisect api.yaml --good main":                "the same commit",
		"bisect shallow/api.yaml --good origin/side": "--unshallow",
		"trend shallow/api.yaml --range HEAD~2..":    "--unshallow",
		"trend api.yaml --range c0":                  "not A..B",
		"run api.yaml --label night":                 "not KEY=VALUE",
	} {
		s.run(strings.Fields(args)...).expect(2, want)
	}
}

func TestABaseHasItsOwnSubmodules(t *testing.T) {
	s := newHistory(t, "500")
	s.shell(`git init -q ../library; (cd ../library; echo 500 >work; ` + commitAll + `)
		git -c protocol.file.allow=always submodule -q add ../library library; ln -sf library/work work; ` + commitAll + `
		cd library; echo 3000 >work; ` + commitAll)
	s.run("compare", "api.yaml", "--base-ref", "HEAD").expect(1, "REGRESSION")
}

func TestTheIndexHasEachRunOnceAndPruneKeepsTheNewest(t *testing.T) {
	s := newHistory(t, "500")
	for range 3 {
		s.run("run", "api.yaml", "--label", "runner=<large>").expect(0)
	}
	s.run("compare", "api.yaml", "api.yaml", "--budget", "1ms").expect(3)
	s.run("summary", "_artifacts").expect(3, "1 of 2 runs passed", "could rule out no regression")
	kept, _ := filepath.Glob(filepath.Join(s.Dir, "_artifacts/*/2*"))
	index := s.read("_artifacts/index.html")
	for _, dir := range kept {
		expectInFile(t, filepath.Join(dir, "report.html"), `<a id="up" href="./../../index.html">`)
		if n := strings.Count(index, filepath.Base(dir)+"/report.html"); n != 1 {
			t.Errorf("%s has %d links", dir, n)
		}
	}
	if len(kept) != 4 || !strings.Contains(index, "api, unpaired") || !strings.Contains(index, s.hash("c0")[:10]+", main, runner=&lt;large&gt;") {
		t.Errorf("%v: %s", kept, index[strings.Index(index, "<main>"):])
	}
	s.run("prune", "--older-than", "30d").expect(0, "removed 0 of 4")
	s.run("prune", "--max-size", "1K", "--dry-run").expect(0, "would remove 2 of 4")
	s.run("prune", "--max-size", "1K").expect(0, "removed 2 of 4")
	s.run("check", "_artifacts/api/latest").expect(0)
	if links := strings.Count(s.read("_artifacts/index.html"), "/report.html"); links != 2 {
		t.Errorf("the index has %d links", links)
	}
}

func TestADeathOfTheNewestCommitIsARegressionThoughItLivesTheNextTime(t *testing.T) {
	s := newHistory(t, "500", "500", "501")
	s.write("api.yaml", strings.Replace(s.read("api.yaml"), "exec ", fmt.Sprintf(
		`if grep -q 501 ${build.dir}/work && [ ! -e %s/../died ]; then echo >>%[1]s/../died; set -- timeout 0.3; fi; exec "$@" `, s.Dir), 1))
	s.write("api.yaml", strings.Replace(s.read("api.yaml"), "150ms", "1s", 1))
	s.shell(commitAll)
	s.run("trend", "api.yaml", "--range", "c0..", "--whole-rounds").expect(1, "died under a load that the base bore")
	s.shell("rm ../died")
	s.run("bisect", "api.yaml", "--good", "c0", "--whole-rounds").expect(1, "no gate gives a figure to search by")
}

func TestAMergeIsNotBlamedForWhatMainBroughtToIt(t *testing.T) {
	s := newHistory(t, "500", "3000")
	s.shell("git checkout -qb side c0; echo 1 >other; " + commitAll + "; git checkout -q main; git -c user.name=test -c user.email=test@example.com merge -q --no-edit side")
	s.run("bisect", "api.yaml", "--good", "c0", "--merged", "--json").expect(1, `"commit": ""`, "other side of the merge", "--bad "+s.hash("c1")[:10])
}

func TestABaseHasTheUntrackedVariablesThatHeadHas(t *testing.T) {
	s := newHistory(t, "500")
	s.write("api.yaml", strings.Replace(s.read("api.yaml"), "$(cat work)", "$(cat work >/dev/null; cat .env || cat work)", 1))
	s.shell(commitAll + "; echo 3000 >.env")
	s.run("compare", "api.yaml", "--base-ref", "HEAD").expect(0, "NO-CHANGE")
}
