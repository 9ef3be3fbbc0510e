package promises

import (
	"fmt"
	"testing"
)

func TestCommandsAndFlagsStillParse(t *testing.T) {
	eachList(t, "flags.txt", func(t *testing.T, r release, lines []string) {
		expectKept(t, refusedLines(newShell(t, r), lines))
	})
}

func TestFlagsGuardCanFail(t *testing.T) {
	refused := []string{
		"perfcage never-a-command",
		"perfcage load --never-a-flag",
		"perfcage load --base-ref main", // another command's
		"perfcage load -Z 1",
		"perfcage load --count 1.5",
	}
	expectBroken(t, refusedLines(newShell(t, firstRelease), append(refused, "perfcage load --count 2")), refused...)
}

// refusedLines relies on flags being parsed in order, so that a last --help ends the command once
// the others are accepted, and nothing runs.
func refusedLines(s *shell, lines []string) (broken []string) {
	for _, line := range lines {
		if got := s.run(line + " --help"); got.code != 0 {
			broken = append(broken, fmt.Sprintf("%s\n%s", line, got.output()))
		}
	}
	return broken
}
