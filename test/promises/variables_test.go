package promises

import (
	"fmt"
	"strings"
	"testing"
)

func TestVariablesStillHaveTheirEffect(t *testing.T) {
	needSystem(t)
	eachList(t, "variables.txt", func(t *testing.T, r release, lines []string) {
		expectKept(t, idleVariables(newShell(t, r), lines))
	})
}

func TestVariablesGuardCanFail(t *testing.T) {
	needSystem(t)
	expectBroken(t, idleVariables(newShell(t, firstRelease), []string{
		"PERF_CORES=banana | PERF_CORES | perfcage check runs/death",
		"PERF_CPU=1 | death | perfcage check runs/death",
		"PERF_CPU=banana | PERF_CPU | perfcage check runs/death",
	}), "PERF_CORES=banana does not", "without PERF_CPU=1")
}

// idleVariables runs each command without its variable and with it. The text must show only then.
func idleVariables(s *shell, lines []string) (broken []string) {
	without := map[string]string{} // many lines share a command
	for _, line := range lines {
		c := columns(s.t, line, 3)
		variable, text, command := c[0], c[1], c[2]
		if _, ok := without[command]; !ok {
			without[command] = s.run(command).output()
		}
		if strings.Contains(without[command], text) {
			broken = append(broken, fmt.Sprintf("%s shows %q even without %s", command, text, variable))
		} else if with := s.run(command, variable).output(); !strings.Contains(with, text) {
			broken = append(broken, fmt.Sprintf("%s does not make %s show %q:\n%s", variable, command, text, with))
		}
	}
	return broken
}
