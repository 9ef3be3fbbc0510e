package promises

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestStoredRunsGiveTheSameAnswers(t *testing.T) {
	eachRelease(t, "stored", func(t *testing.T, r release) {
		var corrections []string
		if _, err := os.Stat(r.path("stored/corrected.txt")); err == nil {
			corrections = r.list(t, "stored/corrected.txt")
		}
		figures, explanations := changedAnswers(newShell(t, r), r, r.list(t, "stored/questions.txt"), corrections)
		t.Run("verdicts and figures", func(t *testing.T) { expectKept(t, figures) })
		t.Run("explanations", func(t *testing.T) { expectKept(t, explanations) })
	})
}

func TestStoredRunsGuardCanFail(t *testing.T) {
	t.Run("a file that is no longer read", func(t *testing.T) {
		for file, want := range map[string]string{
			"samples.csv": ".verdict", "spans.jsonl": ".spans", "cgroup.jsonl": ".resources", "profiles/api.cpu.pb.gz": ".profiles",
		} {
			s := newShell(t, firstRelease)
			writeFile(t, filepath.Join(s.dir, "runs/pass/latest", file), "")
			figures, _ := changedAnswers(s, firstRelease, []string{"pass | perfcage check runs/pass --json"}, nil)
			if !strings.Contains(strings.Join(figures, "\n"), "pass: "+want) {
				t.Errorf("without %s, the guard missed %s: %q", file, want, figures)
			}
		}
	})

	s := newShell(t, firstRelease)
	edited := func(old, with string) []string {
		writeFile(t, filepath.Join(s.dir, "answer"), replaced(t, readFile(t, firstRelease.path("stored/missed.json")), old, with))
		return []string{"missed | cat answer"}
	}
	for name, c := range map[string]struct {
		old, with             string
		corrections           []string
		figures, explanations []string
	}{
		"another verdict":       {old: `"verdict": "fail"`, with: `"verdict": "pass"`, figures: []string{".verdict"}},
		"another percentile":    {old: `"p99_ns": `, with: `"p99_ns": 1`, figures: []string{".load.p99_ns"}},
		"a lost zero":           {old: `"unsent": 0`, with: `"not_sent": 0`, figures: []string{".load.unsent"}},
		"another cause":         {old: `"kind": "slower"`, with: `"kind": "mix"`, explanations: []string{".causes[0].kind"}},
		"a new field":           {old: `"verdict"`, with: `"new": 1, "verdict"`},
		"a corrected cause":     {old: `"kind": "slower"`, with: `"kind": "mix"`, corrections: []string{"missed | .causes | wrong"}},
		"a needless correction": {old: "{", with: "{", corrections: []string{"missed | .load | wrong"}, figures: []string{"corrects nothing"}},
		"no answer":             {old: "{", with: "", figures: []string{"no answer"}},
	} {
		t.Run(name, func(t *testing.T) {
			figures, explanations := changedAnswers(s, firstRelease, edited(c.old, c.with), c.corrections)
			expectBroken(t, figures, c.figures...)
			expectBroken(t, explanations, c.explanations...)
		})
	}
}

// changedAnswers asks today's binary about a release's runs, and sets its answers against the release's.
func changedAnswers(s *shell, r release, questions, corrections []string) (figures, explanations []string) {
	var used []string
	for _, line := range questions {
		c := columns(s.t, line, 2)
		name, got := c[0], s.run(c[1])
		if !json.Valid([]byte(got.stdout)) {
			figures = append(figures, fmt.Sprintf("%s: no answer, exit %d: %s", name, got.code, got.stderr))
			continue
		}
		released := decode(s.t, readFile(s.t, r.path("stored", name+".json")))
		for _, d := range differences("", released, decode(s.t, got.stdout), false) {
			switch i := slices.IndexFunc(corrections, func(line string) bool { return corrects(s.t, line, name, d.path) }); {
			case i >= 0:
				used = append(used, corrections[i])
			case d.explanation:
				explanations = append(explanations, name+": "+d.String())
			default:
				figures = append(figures, name+": "+d.String())
			}
		}
	}
	// One that is left standing would hide the next change.
	for _, line := range missing(corrections, used) {
		figures = append(figures, "corrects nothing: "+line)
	}
	return figures, explanations
}

// corrects reports whether a line of corrected.txt names this path of this answer, or one above it.
func corrects(t *testing.T, line, answer, path string) bool {
	c := columns(t, line, 3)
	return c[0] == answer && (strings.HasPrefix(path+".", c[1]+".") || strings.HasPrefix(path, c[1]+"["))
}
