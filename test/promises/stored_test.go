package promises

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestStoredRunsGiveTheSameVerdictsAndFigures(t *testing.T) {
	eachRelease(t, "stored", func(t *testing.T, r release) {
		expectKept(t, changedAnswers(newShell(t, r), r, r.list(t, "stored/questions.txt"), r.corrections(t)))
	})
}

func TestStoredRunsGuardNoticesAFileThatIsNotRead(t *testing.T) {
	first, second := newShell(t, firstRelease), newShell(t, release(firstRelease.path("../6064cdb")))
	for _, c := range []struct {
		in              *shell
		run, file, want string
	}{
		{first, "pass", "samples.csv", ".verdict"},
		{first, "pass", "spans.jsonl", ".spans"},
		{first, "pass", "cgroup.jsonl", ".resources"},
		{first, "pass", "profiles/api.cpu.pb.gz", ".profiles"},
		{second, "flow", "steps.csv", ".steps"},
		{second, "flow", "first_messages.csv", ".slos"},
		{second, "flow", "gaps.csv", ".slos"},
	} {
		file := filepath.Join(c.in.dir, "runs", c.run, "latest", c.file)
		whole := readFile(t, file)
		writeFile(t, file, "")
		broken := changedAnswers(c.in, c.in.release, []string{c.run + " | perfcage check runs/" + c.run + " --json"}, nil)
		if !strings.Contains(strings.Join(broken, "\n"), c.run+": "+c.want) {
			t.Errorf("without %s, the guard missed %s: %q", c.file, c.want, broken)
		}
		writeFile(t, file, whole)
	}
}

func TestStoredRunsGuardCanFail(t *testing.T) {
	s := newShell(t, firstRelease)
	corrected := []declaredBreak{{file: "stored/missed.json", old: ".load"}}
	for name, c := range map[string]struct {
		old, with   string
		corrections []declaredBreak
		want        []string
	}{
		"another verdict":              {`"verdict": "fail"`, `"verdict": "pass"`, nil, []string{".verdict"}},
		"another percentile":           {`"p99_ns": `, `"p99_ns": 1`, nil, []string{".load.p99_ns"}},
		"a figure renamed and changed": {`"mean_ns": `, `"average_ns": 1`, nil, []string{".load.mean_ns"}},
		"no answer":                    {"{", "", nil, []string{"no answer"}},
		"a needless correction":        {"{", "{", corrected, []string{"corrects nothing"}},
		"a corrected figure passes":    {`"p99_ns": `, `"p99_ns": 1`, corrected, nil},
		"a renamed figure passes":      {`"load": {`, `"requests": {`, nil, nil},
		"another cause passes":         {`"kind": "slower"`, `"kind": "mix"`, nil, nil},
		"another detail passes":        {`"late_p99_ns": `, `"lateness": 1`, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			answer := replaced(t, readFile(t, firstRelease.path("stored/missed.json")), c.old, c.with)
			writeFile(t, filepath.Join(s.dir, "answer"), answer)
			expectBroken(t, changedAnswers(s, firstRelease, []string{"missed | cat answer"}, c.corrections), c.want...)
		})
	}
}

// changedAnswers asks today's binary about a release's runs, and sets its answers against the release's.
func changedAnswers(s *shell, r release, questions []string, corrections []declaredBreak) (broken []string) {
	used := map[int]bool{}
	for _, line := range questions {
		c := columns(s.t, line, 2)
		name, file, got := c[0], "stored/"+c[0]+".json", s.run(c[1])
		today, ok := parseDocument(got.stdout)
		if !ok {
			broken = append(broken, fmt.Sprintf("%s: no answer, exit %d: %s", name, got.code, got.stderr))
			continue
		}
		released, _ := parseDocument(readFile(s.t, r.path(file)))
		if len(changedFigures(released, nil)) == 0 {
			s.t.Fatalf("%s has no figure, so any answer would pass", file)
		}
		for _, changed := range changedFigures(released, today) {
			i := slices.IndexFunc(corrections, func(b declaredBreak) bool { return b.file == file && within(changed.path, b.old) })
			if used[i] = true; i < 0 {
				broken = append(broken, name+": "+changed.String())
			}
		}
	}
	// One that is left standing would hide the next change.
	for i, b := range corrections {
		if !used[i] {
			broken = append(broken, fmt.Sprintf("breaks.txt: %s | %s corrects nothing", b.file, b.old))
		}
	}
	return broken
}

func within(path, outer string) bool {
	return strings.HasPrefix(path+".", outer+".") || strings.HasPrefix(path, outer+"[")
}
