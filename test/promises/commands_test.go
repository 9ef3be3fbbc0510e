package promises

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestCommandsAndFlagsAreKept(t *testing.T) {
	eachList(t, "commands.txt", func(t *testing.T, r release, promised []string) {
		program, _, _ := strings.Cut(promised[0], " ")
		expectKept(t, missing(promised, commandsAndFlags(newShell(t, r), program)))
	})
}

func TestFlagValuesStillParse(t *testing.T) {
	eachList(t, "values.txt", func(t *testing.T, r release, lines []string) {
		expectKept(t, refusedValues(newShell(t, r), lines))
	})
}

func TestCommandsGuardCanFail(t *testing.T) {
	s := newShell(t, firstRelease)
	gone := []string{
		"perfcage launch",
		"perfcage load --colour switch",
		"perfcage load --cpu value", // another command's
		"perfcage load --rate -R",
		"perfcage load --rate switch",
		"perfcage load --strict value",
	}
	expectBroken(t, missing(append(gone, "perfcage load --rate -r"), commandsAndFlags(s, "perfcage")), gone...)
	expectBroken(t, refusedValues(s, []string{"perfcage load --count 1.5", "perfcage load --count 2"}), "--count 1.5")
}

var (
	// An entry of the help: cobra's under "Available Commands:", or the cluster's under its usage line.
	commandList = regexp.MustCompile(`(?m)(?:Commands:\n|COMMAND \[flags\]\n\n)((?:  .*\n)+)`)
	// One space, and no more, parts a flag from the name of its value.
	flagEntry = regexp.MustCompile(`(?m)^  (?:(-\w), |    )?(--?[a-z][\w-]*)( \S)?`)
)

// commandsAndFlags reads the help of a command and of those beneath it. The word that stands for a
// value is left out, since it may be reworded; values.txt holds each flag to its kind of value.
func commandsAndFlags(s *shell, command string) []string {
	help := s.run(command + " --help")
	if help.code != 0 {
		s.t.Fatalf("%s --help exited %d:\n%s", command, help.code, help.output())
	}
	lines := []string{command}
	flags := help.output()
	if _, after, ok := strings.Cut(flags, "\nFlags:\n"); ok {
		flags = after // the examples have flags too
	}
	for _, entry := range flagEntry.FindAllStringSubmatch(flags, -1) {
		short, flag, kind := entry[1], command+" "+entry[2], "switch"
		if entry[3] != "" {
			kind = "value"
		}
		lines = append(lines, flag+" "+kind)
		if short != "" {
			lines = append(lines, flag+" "+short)
		}
	}
	for _, list := range commandList.FindAllStringSubmatch(help.output(), -1) {
		for entry := range strings.Lines(list[1]) {
			lines = append(lines, commandsAndFlags(s, command+" "+strings.Fields(entry)[0])...)
		}
	}
	slices.Sort(lines)
	return lines
}

// refusedValues relies on flags being parsed in order, so that a last --help ends the command once
// the others are accepted, and nothing runs.
func refusedValues(s *shell, lines []string) (broken []string) {
	for _, line := range lines {
		if got := s.run(line + " --help"); got.code != 0 {
			broken = append(broken, fmt.Sprintf("%s\n%s", line, got.output()))
		}
	}
	return broken
}
