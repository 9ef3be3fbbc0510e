package promises

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A declaredBreak is a line of a release's breaks.txt. For a stored answer, old is a path in it.
type declaredBreak struct{ file, old, with, quote string }

// shortestQuote, in words, keeps a quote from matching by chance.
const shortestQuote = 4

func TestEveryBreakIsInTheChangelog(t *testing.T) {
	changelog := readFile(t, filepath.Join(repository, "CHANGELOG.md"))
	eachRelease(t, "stored", func(t *testing.T, r release) {
		expectKept(t, unsoundBreaks(t, r, changelog))
	})
}

func TestBreaksGuardCanFail(t *testing.T) {
	const changelog = "## Unreleased\n\n- Write `--new` in\n  place of `--old`.\n\n## abc1234\n\n- This was said before.\n"
	r := release(filepath.Join(t.TempDir(), "abc1234"))
	writeFile(t, r.path("flags.txt"), "perfcage run --old\n")
	for name, c := range map[string]struct {
		line string
		want []string
	}{
		"a quote over two lines":      {"flags.txt | --old => --new # `--new` in place of `--old`", nil},
		"no quote":                    {"flags.txt | --old => --new", []string{"quotes fewer"}},
		"a quote of one word":         {"flags.txt | --old => --new # Write", []string{"quotes fewer"}},
		"a quote that is not there":   {"flags.txt | --old => # `--old` is gone for good", []string{"CHANGELOG.md does not say"}},
		"a quote from the release":    {"flags.txt | --old => # This was said before", []string{"CHANGELOG.md does not say"}},
		"a file that is not there":    {"flag.txt | --old => # in place of `--old`", []string{"no such file"}},
		"text that the file has not":  {"flags.txt | --odd => # in place of `--old`", []string{"changes nothing"}},
		"no text to replace, but all": {"flags.txt |  => x # in place of `--old`", []string{"changes nothing"}},
	} {
		t.Run(name, func(t *testing.T) {
			writeFile(t, r.path("breaks.txt"), c.line+"\n")
			expectBroken(t, unsoundBreaks(t, r, changelog), c.want...)
		})
	}
	t.Run("a release that the changelog lacks", func(t *testing.T) {
		expectBroken(t, unsoundBreaks(t, r, "## Unreleased\n"), "no heading")
	})
}

func TestABreakChangesOnlyItsOwnFile(t *testing.T) {
	r := release(t.TempDir())
	writeFile(t, r.path("flags.txt"), "run --old --gone\nload --old\n")
	writeFile(t, r.path("exits.txt"), "0 | run --old\n")
	writeFile(t, r.path("breaks.txt"), "flags.txt | --old => --new # a quote\nflags.txt | --gone => # a quote\n")
	if got := r.upgraded(t, "flags.txt") + r.upgraded(t, "exits.txt"); got != "run --new \nload --new\n0 | run --old\n" {
		t.Errorf("got %q", got)
	}
}

func (r release) breaks(t *testing.T) (breaks []declaredBreak) {
	t.Helper()
	content, _ := os.ReadFile(r.path("breaks.txt")) // a release may have none
	for _, line := range entries(string(content)) {
		c := columns(t, line, 2)
		change, quote, _ := strings.Cut(c[1], " # ")
		old, with, _ := strings.Cut(change, " =>")
		breaks = append(breaks, declaredBreak{c[0], old, strings.TrimSpace(with), quote})
	}
	return breaks
}

// upgraded is one of a release's files as a user has it who took the changelog's upgrade steps.
func (r release) upgraded(t *testing.T, name string) string {
	t.Helper()
	content := readFile(t, r.path(name))
	for _, b := range r.breaks(t) {
		if b.file == name {
			content = strings.ReplaceAll(content, b.old, b.with)
		}
	}
	return content
}

// unsoundBreaks returns the breaks that users of the release were not told of, and those that apply to nothing.
func unsoundBreaks(t *testing.T, r release, changelog string) (unsound []string) {
	since, _, found := strings.Cut(changelog, "\n## "+filepath.Base(string(r)))
	if !found {
		return []string{"CHANGELOG.md has no heading for " + filepath.Base(string(r))}
	}
	since = strings.Join(strings.Fields(since), " ")
	for _, b := range r.breaks(t) {
		content, err := os.ReadFile(r.path(b.file))
		var problem string
		switch words := strings.Fields(b.quote); {
		case len(words) < shortestQuote:
			problem = fmt.Sprintf("it quotes fewer than %d words of CHANGELOG.md", shortestQuote)
		case !strings.Contains(since, strings.Join(words, " ")):
			problem = fmt.Sprintf("CHANGELOG.md does not say %q above this release", b.quote)
		case err != nil:
			problem = err.Error()
		case b.old == "", !b.ofAnAnswer() && !strings.Contains(string(content), b.old):
			problem = "it changes nothing"
		default:
			continue
		}
		unsound = append(unsound, fmt.Sprintf("breaks.txt: %s | %s: %s", b.file, b.old, problem))
	}
	return unsound
}

func (b declaredBreak) ofAnAnswer() bool {
	return filepath.Dir(b.file) == "stored" && filepath.Ext(b.file) == ".json"
}

// corrections are the breaks of stored answers.
func (r release) corrections(t *testing.T) []declaredBreak {
	return slices.DeleteFunc(r.breaks(t), func(b declaredBreak) bool { return !b.ofAnAnswer() })
}
