package proc_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ") && !strings.Contains(string(stat), ") X ")
}

// daemon leaves a process with no parent or session in common with the script, and prints its pid.
const daemon = `(setsid sh -c 'trap "" TERM; echo ready $$; exec sleep 1000' &)`

func TestHostOwnsDescendants(t *testing.T) {
	onHost(t, map[string]func(*testing.T, proc.Cage){
		"Stop kills a double-forked daemon and spares the neighbour's": func(t *testing.T, cage proc.Cage) {
			p := launch(t, cage, proc.Spec{Name: "a", Command: shell(daemon + "; exec sleep 1000")})
			neighbours := launch(t, cage, proc.Spec{Name: "ab", Command: shell(daemon + "; exec sleep 1000")}).ready()
			pid := p.ready()
			p.Stop(t.Context(), syscall.SIGTERM, 0)
			if alive(pid) || !alive(neighbours) {
				t.Errorf("alive: its daemon %t, the neighbour's %t", alive(pid), alive(neighbours))
			}
		},
		"a daemon holding the output neither delays Done nor outlives Close": func(t *testing.T, cage proc.Cage) {
			p := launch(t, cage, proc.Spec{Name: "step", Uncapped: true, Command: shell("setsid sleep 1000 & echo ready $!")})
			wantExit(t, p, proc.Exit{})
			pid := p.ready()
			if !alive(pid) {
				t.Error("the daemon died with its parent")
			}
			must(t, cage.Close())
			if alive(pid) {
				t.Error("the daemon outlived Close")
			}
		},
		"a daemon that wipes its environment is still found": func(t *testing.T, cage proc.Cage) {
			gate := filepath.Join(cage.Scratch(), "gate")
			must(t, syscall.Mkfifo(gate, 0o600))
			p := launch(t, cage, proc.Spec{Name: "a", Command: shell("read x <" + gate +
				`; (env -i PATH="$PATH" setsid sh -c 'echo ready $$; exec sleep 1000' &); exec sleep 1000`)})
			must(t, os.WriteFile(gate, []byte("\n"), 0))
			pid := p.ready()
			must(t, cage.Close())
			if alive(pid) {
				t.Error("the daemon outlived Close")
			}
		},
		"a server behind a wrapper shell gets the signal and has its last words kept": func(t *testing.T, cage proc.Cage) {
			server := `trap 'ls / >/dev/null; echo flushed; exit' TERM; (echo ready; exec sleep 1000) & wait`
			p := launch(t, cage, proc.Spec{Name: "a", Command: []string{"sh", "-c", `sh -c "$0"; exit`, server}})
			p.ready()
			p.Stop(t.Context(), syscall.SIGTERM, limit)
			if !strings.Contains(p.output(), "flushed") {
				t.Errorf("output = %q", p.output())
			}
		},
		"all output is written by Done": func(t *testing.T, cage proc.Cage) {
			p := launch(t, cage, proc.Spec{Name: "a", Command: []string{"head", "-c", "300000", "/dev/zero"}})
			p.wait()
			if len(p.output()) != 300000 {
				t.Errorf("%d bytes", len(p.output()))
			}
		},
		"the environment arrives untouched": func(t *testing.T, cage proc.Cage) {
			env := []string{"PATH=" + os.Getenv("PATH"), "discovery.type=single node"}
			p := launch(t, cage, proc.Spec{Name: "tasks", Command: []string{"env"}, Env: env})
			p.wait()
			want := append(env, proc.MarkVariable+"="+filepath.Base(cage.Scratch())+"/tasks")
			if got := strings.Split(strings.TrimSpace(p.output()), "\n"); !slices.Equal(got, want) {
				t.Errorf("environment = %q, want %q", got, want)
			}
		},
		"a port is ours, another program's or nobody's": func(t *testing.T, cage proc.Cage) {
			otherProgram, err := net.Listen("tcp", "127.0.0.1:0")
			must(t, err)
			taken := otherProgram.Addr().(*net.TCPAddr).Port
			p := launch(t, cage, proc.Spec{Name: "a", Command: append(shell(`"$0" "$@"; exit`), play(t, "listen", "127.0.0.1:0")...)})
			if port := p.ready(); p.Listener(port) != proc.Ours || p.Listener(taken) != proc.OtherProgram {
				t.Errorf("a child's port is %d, the test's is %d", p.Listener(port), p.Listener(taken))
			}
			must(t, otherProgram.Close())
			if owner := p.Listener(taken); owner != proc.Nobody {
				t.Errorf("a closed port is %d", owner)
			}
		},
		"memory is counted by process": func(t *testing.T, cage proc.Cage) {
			launch(t, cage, proc.Spec{Name: "hog", Command: play(t, "hog", "32")}).ready()
			launch(t, cage, actor("hangs")).ready()
			u := usage(t, cage)
			if hog, idle := u.Processes["hog"].Memory, u.Processes["hangs"].Memory; hog < 30<<20 || idle > 8<<20 || u.Memory < 30<<20 {
				t.Errorf("memory: hog %d, idle %d, all %d", hog, idle, u.Memory)
			}
		},
		"read-only folders go with the scratch": func(t *testing.T, cage proc.Cage) {
			wantExit(t, launch(t, cage, proc.Spec{Name: "a", Dir: cage.Scratch(), Command: shell("mkdir -p a/b; chmod 500 a")}), proc.Exit{})
			must(t, cage.Close())
			if _, err := os.Stat(cage.Scratch()); err == nil {
				t.Error("the scratch folder remains")
			}
		},
	})
}

func TestStartFindsTheProgramOrNamesTheCause(t *testing.T) {
	cage := open(t, proc.Host(), cgroup.Limits{})
	dir := cage.Scratch()
	for name, content := range map[string]string{"good": "#!/bin/sh\nexit 7\n", "crlf": "#!/bin/sh\r\n", "bare": "exit 0\n"} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
	}
	must(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o600))
	wantExit(t, launch(t, cage, proc.Spec{Name: "a", Dir: dir, Command: []string{"./good"}}), proc.Exit{Code: 7})
	wantExit(t, launch(t, cage, proc.Spec{Name: "b", Env: []string{"PATH=" + dir}, Command: []string{"good"}}), proc.Exit{Code: 7})
	for want, spec := range map[string]proc.Spec{
		"write ./good":   {Dir: dir, Command: []string{"good"}},
		"not found in":   {Command: []string{"no-such-program"}},
		"does not exist": {Dir: dir, Command: []string{"./missing"}},
		"chmod +x":       {Dir: dir, Command: []string{"./plain"}},
		"CRLF":           {Dir: dir, Command: []string{"./crlf"}},
		"without a #!":   {Dir: dir, Command: []string{"./bare"}},
		"working folder": {Dir: filepath.Join(dir, "missing"), Command: shell(":")},
		"cannot run as":  {User: "no-such-user", Command: shell(":")},
	} {
		if _, err := cage.Start(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: error %v, want one with %q", spec.Command, err, want)
		}
	}
}
