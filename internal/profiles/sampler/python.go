package sampler

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	spyRate     = 199
	spyPatience = 10 * time.Second
)

// An olderPython, before 3.11, does not keep the kernel's ids of its threads, so py-spy would take blocked ones for
// running. Only the holder of the interpreter's lock is sampled there.
var olderPython = regexp.MustCompile(`/(lib)?python(2|3\.(\d|10))(\D[^/]*)?$`)

// A spy is py-spy, following one Python process and its children.
type spy struct {
	*helper
	file string
}

// keepSpying starts a spy on each Python process as it appears, until stop.
func (s *Sampler) keepSpying() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var scanning sync.WaitGroup
	scanning.Go(func() {
		for len(s.spied) < mostTimelines && clock.Sleep(ctx, scanEvery) {
			s.startSpies(ctx)
		}
	})
	return func() {
		cancel()
		scanning.Wait()
	}
}

// startSpies returns once each that had none is sampling.
func (s *Sampler) startSpies(ctx context.Context) {
	pythons := s.living(func(p *process) bool { return p.python })
	if _, err := exec.LookPath("py-spy"); err != nil && len(pythons) > 0 {
		s.warn("its Python functions are not named: " + errNoPySpy.Error())
		return
	}
	for _, p := range pythons {
		under := p.parent
		for under != nil && !slices.Contains(pythons, under) {
			under = under.parent
		}
		if under != nil || slices.Contains(s.spied, p) {
			continue
		}
		s.spied = append(s.spied, p)
		file := filepath.Join(s.Cage.Scratch(), fmt.Sprintf(".py-spy.%d", p.pid))
		command := []string{"py-spy", "record", "--pid", strconv.Itoa(p.pid),
			"--subprocesses", "--nonblocking", "--full-filenames", "--function",
			"--rate", strconv.Itoa(max(1, int(spyRate*usualPeriod/s.period))), "--format", "raw", "--output", file}
		s.drain(func() {
			if slices.ContainsFunc(p.mappings, func(m mapping) bool { return olderPython.MatchString(m.file) }) {
				command = append(command, "--gil")
			}
		})
		h, err := s.help("py-spy", p.pid, command...)
		if err != nil {
			s.warn("its Python functions are not named: " + err.Error())
			continue
		}
		s.spies = append(s.spies, &spy{h, file})
		select {
		case <-h.spoke:
		case <-h.Done():
		case <-ctx.Done():
		case <-time.After(spyPatience):
		}
	}
}

func (s *spy) stop(ctx context.Context) { s.Stop(ctx, syscall.SIGINT, spyPatience) }

// A spiedStack has its innermost function first.
type spiedStack struct {
	pid       int
	functions []function
	count     int64
}

// spiedFrame matches "handle (/app/views.py:12)". A line starts with its processes' command lines, which are left out.
var spiedFrame = regexp.MustCompile(`^(\S+) \((.+?)(?::(\d+))?\)$`)

var spiedProcess = regexp.MustCompile(`(?:^|;)process (\d+):"`)

func (s *spy) stacks() ([]spiedStack, error) {
	content, err := os.ReadFile(s.file)
	if err != nil {
		return nil, fmt.Errorf("py-spy wrote nothing (%s); it needs root, or sudo sysctl kernel.yama.ptrace_scope=0", s.said())
	}
	return parseSpied(string(content)), nil
}

func parseSpied(content string) (stacks []spiedStack) {
	for line := range strings.Lines(content) {
		at := max(0, strings.LastIndexByte(line, ' '))
		var s spiedStack
		s.count, _ = strconv.ParseInt(strings.TrimSpace(line[at:]), 10, 64)
		if processes := spiedProcess.FindAllStringSubmatch(line, -1); processes != nil {
			s.pid, _ = strconv.Atoi(processes[len(processes)-1][1])
		}
		for _, part := range slices.Backward(strings.Split(line[:at], ";")) {
			m := spiedFrame.FindStringSubmatch(part)
			if m == nil {
				break
			}
			number, _ := strconv.Atoi(m[3])
			s.functions = append(s.functions, function{m[1], m[2], number})
		}
		if s.count > 0 && len(s.functions) > 0 {
			stacks = append(stacks, s)
		}
	}
	return stacks
}
