package proc_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
	"github.com/perfcage/perfcage/test/suite"
)

// roomy is a cap that no contract test comes near.
var roomy = cgroup.Limits{CPU: 2, Memory: 256 << 20}

// actors gives each behaviour twice, as a shell script and as the fake's.
var actors = map[string]struct {
	shell  string
	script fake.Script
}{
	"fails":    {"echo out; echo err >&2; exit 3", fake.Script{Output: "out\nerr\n", Exit: &proc.Exit{Code: 3}}},
	"hangs":    {"echo ready; exec sleep 1000", fake.Script{Output: "ready\n"}},
	"timed":    {"echo ready; exec sleep 900", fake.Script{Output: "ready\n", RunFor: 900 * time.Second, Exit: &proc.Exit{}}},
	"stubborn": {"trap '' TERM; echo ready; exec sleep 1000", fake.Script{Output: "ready\n", IgnoreStop: true}},
	"killed":   {"kill -9 $$", fake.Script{Exit: &killed}},
}

var (
	killed     = proc.Exit{Code: -1, Signal: syscall.SIGKILL}
	terminated = proc.Exit{Code: -1, Signal: syscall.SIGTERM}
	forced     = proc.Exit{Code: -1, Signal: syscall.SIGKILL, Forced: true}
)

func actor(name string) proc.Spec { return proc.Spec{Name: name, Command: shell(actors[name].shell)} }

func wantExit(t *testing.T, p *running, want proc.Exit) {
	t.Helper()
	if got := p.wait(); got != want {
		t.Errorf("exit = %#v, want %#v; output %q", got, want, p.output())
	}
}

// stopped starts an actor and stops it with SIGTERM.
func stopped(ctx context.Context, t *testing.T, cage proc.Cage, name string, grace time.Duration) *running {
	t.Helper()
	p := launch(t, cage, actor(name))
	p.ready()
	p.Stop(ctx, syscall.SIGTERM, grace)
	if !p.ended() {
		t.Error("Stop returned before Done")
	}
	return p
}

var contract = map[string]func(*testing.T, proc.Cage){
	"a failure gives its status and both streams": func(t *testing.T, cage proc.Cage) {
		p := launch(t, cage, actor("fails"))
		wantExit(t, p, proc.Exit{Code: 3})
		if p.output() != "out\nerr\n" {
			t.Errorf("output = %q", p.output())
		}
	},
	"a plain SIGKILL is no OOM": func(t *testing.T, cage proc.Cage) {
		wantExit(t, launch(t, cage, actor("killed")), killed)
		if kills := usage(t, cage).OOMKills; kills != 0 {
			t.Errorf("%d OOM kills", kills)
		}
	},
	"Stop wakes a hung and a timed wait": func(t *testing.T, cage proc.Cage) {
		wantExit(t, stopped(t.Context(), t, cage, "hangs", limit), terminated)
		wantExit(t, stopped(t.Context(), t, cage, "timed", limit), terminated)
	},
	"an ignored signal ends in a kill": func(t *testing.T, cage proc.Cage) {
		wantExit(t, stopped(t.Context(), t, cage, "stubborn", time.Millisecond), forced)
	},
	"an ended context cuts the grace short": func(t *testing.T, cage proc.Cage) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		began := time.Now()
		wantExit(t, stopped(ctx, t, cage, "stubborn", limit), forced)
		if time.Since(began) >= limit {
			t.Error("Stop sat out the grace period")
		}
	},
	"a kill on request is not forced": func(t *testing.T, cage proc.Cage) {
		p := launch(t, cage, actor("stubborn"))
		p.Stop(t.Context(), syscall.SIGKILL, 0)
		wantExit(t, p, killed)
	},
	"a paused process still hears its stop signal": func(t *testing.T, cage proc.Cage) {
		p := launch(t, cage, actor("hangs"))
		p.ready()
		must(t, p.Pause(true))
		p.Stop(t.Context(), syscall.SIGTERM, limit)
		wantExit(t, p, terminated)
		if err := p.Pause(true); !errors.Is(err, proc.ErrEnded) {
			t.Errorf("pausing an ended process: %v", err)
		}
	},
	"a name is taken until its process ends, and a late Stop spares the successor": func(t *testing.T, cage proc.Cage) {
		first := stopped(t.Context(), t, cage, "hangs", limit)
		second := launch(t, cage, actor("hangs"))
		second.ready()
		if _, err := cage.Start(actor("hangs")); err == nil {
			t.Error("two processes run under one name")
		}
		first.Stop(t.Context(), syscall.SIGKILL, 0)
		second.Stop(t.Context(), syscall.SIGTERM, limit)
		wantExit(t, second, terminated)
	},
	"usage lists the capped processes alone": func(t *testing.T, cage proc.Cage) {
		launch(t, cage, actor("hangs"))
		mock := actor("timed")
		mock.Uncapped = true
		launch(t, cage, mock)
		processes := usage(t, cage).Processes
		if _, ok := processes["hangs"]; !ok || len(processes) != 1 {
			t.Errorf("processes = %v", processes)
		}
		must(t, cage.Verify())
	},
	"only a capped cage has a quota to change": func(t *testing.T, cage proc.Cage) {
		if err := cage.SetCPU(0.5); (err != nil) != (cage.Info().Version == "none") {
			t.Errorf("SetCPU on %s: %v", cage.Info().Version, err)
		}
		if cage.SetCPU(0.001) == nil {
			t.Error("a quota below the kernel's least was taken")
		}
		must(t, cage.Verify())
	},
	"an empty command is refused": func(t *testing.T, cage proc.Cage) {
		if _, err := cage.Start(proc.Spec{Name: "empty"}); err == nil {
			t.Error("no error")
		}
	},
	"Close ends everything, paused or not, once": func(t *testing.T, cage proc.Cage) {
		info, err := os.Stat(cage.Scratch())
		must(t, err)
		if !strings.HasPrefix(info.Name(), "perfcage-") || info.Mode().Perm() != 0o711 {
			t.Errorf("scratch is %s, %s", info.Name(), info.Mode())
		}
		p := launch(t, cage, actor("stubborn"))
		p.ready()
		must(t, p.Pause(true))
		must(t, cage.Close())
		if !p.ended() || p.Exit() != killed {
			t.Errorf("after Close: ended %t, %#v", p.ended(), p.Exit())
		}
		if _, err := os.Stat(cage.Scratch()); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("scratch after Close: %v", err)
		}
		if _, err := cage.Start(actor("hangs")); !errors.Is(err, proc.ErrClosed) {
			t.Errorf("Start after Close: %v", err)
		}
		must(t, cage.Close())
	},
}

func TestContractOnTheFake(t *testing.T) {
	scripts := map[string][]fake.Script{}
	for name, a := range actors {
		scripts[name] = []fake.Script{a.script}
	}
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, open(t, &fake.Runtime{Scripts: scripts}, roomy)) })
		})
	}
}

func TestContractOnTheHost(t *testing.T) { onHost(t, contract) }

// onHost runs each test in an uncapped cage and, in the CGROUP suite, in a capped one.
func onHost(t *testing.T, tests map[string]func(*testing.T, proc.Cage)) {
	for kind, limits := range map[string]cgroup.Limits{"uncapped": {}, "capped": roomy} {
		t.Run(kind, func(t *testing.T) {
			if !limits.None() {
				suite.Need(t, "CGROUP")
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) { test(t, open(t, proc.Host(), limits)) })
			}
		})
	}
}

func TestExitInWords(t *testing.T) {
	for want, exit := range map[string]proc.Exit{
		"exited with status 3":  {Code: 3},
		"was killed by SIGKILL": killed,
		"was OOM-killed":        {Code: -1, Signal: syscall.SIGKILL, OOM: true},
		"exited with status 137 after a child of it was OOM-killed": {Code: 137, OOM: true},
		"did not stop within its grace period and was killed":       forced,
	} {
		if got := exit.String(); got != want {
			t.Errorf("%#v reads %q, want %q", exit, got, want)
		}
	}
}
