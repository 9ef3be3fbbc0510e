package system

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
)

func TestKilledRunOpensAndKeepsWhatWasMeasured(t *testing.T) {
	s := newAppSandbox(t)
	j := s.start("run", s.write("s.yaml", plainAPI+`load: {rate: 100, duration: 1m, http: "http://${api.addr}/"}`))
	var samples []string
	j.await("the first samples", func() bool {
		samples, _ = filepath.Glob(filepath.Join(s.Dir, "_artifacts/s/2*/samples.csv"))
		return len(samples) == 1 && strings.Count(s.read(samples[0]), "\n") > 1
	})
	time.Sleep(2500 * time.Millisecond)
	j.signal(syscall.SIGKILL)
	j.wait().expect(-1)
	report := s.run("check", "--json", filepath.Dir(samples[0])).report(3)
	if report.Verdict != analyze.Invalid || report.Load.OK < 125 {
		t.Errorf("%s with %d operations; want invalid, and all but about the last second of 250 or more", report.Verdict, report.Load.OK)
	}
}

func TestArtifactsFolderThatCannotBeMadeIsInvalidAndStartsNothing(t *testing.T) {
	s := newAppSandbox(t)
	s.Env = append(s.Env, "PERF_ARTIFACTS="+filepath.Join(s.write("a-file", ""), "runs"))
	s.judge("processes: [{name: api, command: touch started}]"+briefLoad, 3, "could not be stored", "PERF_ARTIFACTS")
	if _, err := os.Stat(filepath.Join(s.Dir, "started")); err == nil {
		t.Error("the process was started")
	}
}

// A limit on file size makes writes fail part of the way through, as a full disk does.
func TestDiskThatFillsEndsTheRunAsInvalid(t *testing.T) {
	s := newAppSandbox(t)
	file := s.write("s.yaml", plainAPI+`load: {duration: 10m, http: "http://${api.addr}/"}`)
	j := s.startProgram("/bin/sh", "-c", `ulimit -f 64 && exec "$@"`, "sh", binary(t, "./cmd/perfcage"), "run", "--json", file)
	j.wait().report(3, "could not be stored", "file too large")
}

func TestTwoRunsAtOnceHaveADirectoryEach(t *testing.T) {
	s := newAppSandbox(t)
	file := s.write("s.yaml", plainAPI+briefLoad)
	first := s.start("run", "--json", file)
	s.Env = append(s.Env, "PERF_LOCK="+s.Dir) // so that they do not take turns
	a, b := s.run("run", "--json", file).report(0), first.wait().report(0)
	if a.Dir == b.Dir || a.Load.OK != 20 || b.Load.OK != 20 {
		t.Errorf("%s has %d operations and %s has %d", a.Dir, a.Load.OK, b.Dir, b.Load.OK)
	}
}

func TestFloodsCannotExhaustTheHarness(t *testing.T) {
	const mostMemory = 256 << 20
	for name, c := range map[string]struct {
		flags, load string
		code        int
		says        string
	}{
		"a log without a line end": {"-flood", `{rate: 10, duration: 2s, http: "http://${api.addr}/"}`, 0, ""},
		"a reply without end":      {"", `{count: 2, concurrency: 2, http: "http://${api.addr}/endless"}`, 1, "reply over"},
		"a checked reply without end": {
			"", `{count: 32, concurrency: 32, http: {url: "http://${api.addr}/endless", expect: {contains: end}}}`, 1, "MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSandbox(t) // alone: a flood takes all the CPU that it can get
			s.addApp()
			j := s.start("run", "--json", s.write("s.yaml", strings.Replace(plainAPI, "./app", "./app "+c.flags, 1)+"load: "+c.load))
			report := j.wait().report(c.code, c.says)
			peak := j.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
			if runtime.GOOS == "linux" {
				peak <<= 10
			}
			if log := s.read(report.Dir, "logs", "api.log"); peak > mostMemory || len(log) > 64<<20 {
				t.Errorf("the harness peaked at %d MiB and kept %d MiB of log", peak>>20, len(log)>>20)
			}
		})
	}
}
