package promises

import (
	"fmt"
	"strconv"
	"testing"
)

func TestExitCodesAreKept(t *testing.T) {
	eachList(t, "exits.txt", func(t *testing.T, r release, lines []string) {
		expectKept(t, changedExits(newShell(t, r), lines))
	})
}

func TestExitCodesGuardCanFail(t *testing.T) {
	expectBroken(t, changedExits(newShell(t, firstRelease), []string{
		"3 | perfcage check runs/death",
		"1 | perfcage check runs/death",
		"130 | kill -KILL $$",
	}), "exited 1, not 3", "not 130")
}

func changedExits(s *shell, lines []string) (broken []string) {
	for _, line := range lines {
		c := columns(s.t, line, 2)
		if got := s.run(c[1]); strconv.Itoa(got.code) != c[0] {
			broken = append(broken, fmt.Sprintf("%s exited %d, not %s:\n%s", c[1], got.code, c[0], got.output()))
		}
	}
	return broken
}
