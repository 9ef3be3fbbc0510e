package system

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

// compareSetUp runs a set-up's first comparison, as root.
func compareSetUp(t *testing.T, c setUp, env ...string) (*sandbox, outcome) {
	s, job := newSetUp(t, c)
	s.Env = append(s.Env, env...)
	return s, s.startProgram("bash", "-ec", job).wait()
}

func TestACachedBuildIsUsedOnlyWhileAFreshOneWouldBeTheSame(t *testing.T) {
	t.Parallel()
	s, first := compareSetUp(t, setUp{
		job:   "mkdir $OUT/plugins; echo 1 >$OUT/library; ln -s library $OUT/chosen; echo other >$OUT/other",
		build: "echo >>$OUT/builds; cat src/v $OUT/chosen >${build.dir}/v; ls $OUT/plugins; test ! -e $OUT/optional || echo optional", run: "cat ${build.dir}/v",
	})
	first.expect(0)
	builds := func() int { return len(s.read("../out/builds")) }
	for _, c := range []struct {
		when, script string
		builds       int
	}{
		{"nothing has changed", "", 0},
		{"a file that it never used has", "echo >>$OUT/other", 0},
		{"only head has", "echo >>src/v", 1},
		{"a file that it read has", "echo 2 >$OUT/library", 2},
		{"a link leads elsewhere", "ln -sf other $OUT/chosen", 2},
		{"a folder that it listed has grown", "touch $OUT/plugins/new", 2},
		{"a file that it looked for has come", "touch $OUT/optional", 2},
		{"the settings have", "echo A=1 >.env", 2},
		{"a variable has", "export GITHUB_SHA=1", 2},
		{"an entry has lost its files", "rm -r $PERF_CACHE/bases/*/made", 2},
	} {
		before := builds()
		s.shell(c.script + "\n" + binary(t, "./cmd/perfcage") + " compare api.yaml --base-ref base")
		if got := builds() - before; got != c.builds {
			t.Errorf("when %s, %d sides were built, and not %d", c.when, got, c.builds)
		}
	}
	before := builds()
	s.shell("git commit -qam more; git tag -f base HEAD^; " + binary(t, "./cmd/perfcage") + " compare api.yaml --base-ref base")
	s.run("bisect", "api.yaml", "--good", "base").expect(0)
	if got := builds() - before; got != 2 {
		t.Errorf("compare and bisect built two commits %d times", got)
	}
}

// listen answers each connection by running a script in the machine's own view, as a daemon does.
func listen(t *testing.T, script string) (port int) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			var dir string
			_, _ = fmt.Fscanln(conn, &dir)
			cmd := exec.Command("sh", "-c", script)
			cmd.Dir, cmd.Stdout = dir, conn
			_, _ = cmd.Run(), conn.Close()
		}
	}()
	return l.Addr().(*net.TCPAddr).Port
}

func ask(port int) string {
	return fmt.Sprintf(`bash -c 'exec 3<>/dev/tcp/127.0.0.1/%d; pwd >&3; cat <&3'`, port)
}

func TestABuildThatDownloadsIsNotCached(t *testing.T) {
	t.Parallel()
	s, first := compareSetUp(t, setUp{build: "echo >>$OUT/builds; " + ask(listen(t, "echo latest")) + " >${build.dir}/library"})
	first.expect(0)
	s.run("compare", "api.yaml", "--base-ref", "base").expect(0)
	if builds := len(s.read("../out/builds")); builds != 4 {
		t.Errorf("two comparisons made %d builds", builds)
	}
}

func TestADaemonThatBuildsTheWorkTreeIsRefused(t *testing.T) {
	t.Parallel()
	_, got := compareSetUp(t, setUp{before: "echo >conf", build: "cat conf; " + ask(listen(t, "cat src/v")) + " >${build.dir}/v", run: "cat ${build.dir}/v"})
	got.expect(3, "handed work to whatever listens at 127.0.0.1:", "src/v was read")
}

func TestSidesThatShareADatabaseTakeTurns(t *testing.T) {
	t.Parallel()
	port := listen(t, "true")
	var c analyze.Comparison
	_, got := compareSetUp(t, setUp{run: "cat src/v; " + ask(port)})
	got.expect(0).decode(&c)
	if want := fmt.Sprint("both sides connect to 127.0.0.1:", port); !strings.HasSuffix(c.Design, want) || !strings.Contains(strings.Join(c.Warnings, ""), want) {
		t.Errorf("%s; warnings: %q", c.Design, c.Warnings)
	}
}

func TestTwoFilesThatBuildIntoOnePlaceKeepTheirOwn(t *testing.T) {
	for host, want := range map[string]string{"as root": "base head", "without a view": ""} {
		t.Run(host, func(t *testing.T) {
			t.Parallel()
			s, _ := newSetUp(t, setUp{build: "echo NAME >$OUT/v", run: "cat $OUT/v"})
			for _, name := range []string{"base", "head"} {
				s.write(name+".yaml", strings.Replace(s.read("api.yaml"), "NAME", name, 1))
			}
			words := append(hosts[host](s), binary(t, "./cmd/perfcage"), "compare", "--json", "base.yaml", "head.yaml")
			got := s.startProgram(words[0], words[1:]...).wait()
			if want == "" {
				got.expect(3, notPrivate)
				return
			}
			var c analyze.Comparison
			got.expect(0).decode(&c)
			if saw := s.printed(c, artifacts.Base) + " " + s.printed(c, artifacts.Head); saw != want {
				t.Errorf("the sides printed %q", saw)
			}
		})
	}
}

func TestTheBaseIsDescribedByItsOwnFile(t *testing.T) {
	const edit = "; sed -i s/DESCRIBED/edited/ api.yaml"
	for name, c := range map[string]setUp{
		"edited":           {after: "true" + edit, want: "DESCRIBEDold editednew"},
		"renamed":          {before: "mv api.yaml old.yaml", after: "mv old.yaml api.yaml" + edit, want: "DESCRIBEDold editednew"},
		"new":              {before: "mv api.yaml $OUT", after: "mv $OUT/api.yaml ." + edit, want: "editedold editednew"},
		"written anew":     {before: "mv api.yaml $OUT; echo '{processes: [{name: x, command: x}], load: {count: 1}}' >old.yaml", after: "rm old.yaml; mv $OUT/api.yaml .", refused: "has the scenario old.yaml"},
		"not to be read":   {before: "cp api.yaml $OUT; echo 'limits: [' >>api.yaml", after: "mv $OUT/api.yaml .", refused: "cannot be read"},
		"unfit for a load": {before: "cp api.yaml $OUT; sed -i 's/api\\./web./g; s/name: api/name: web/' api.yaml", after: "mv $OUT/api.yaml .", refused: "does not fit the current load"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.run = "echo DESCRIBED; cat src/v"
			s, ended := compareSetUp(t, c)
			if c.refused != "" {
				ended.expect(3, c.refused)
				return
			}
			var got analyze.Comparison
			ended.expect(0).decode(&got)
			if saw := s.printed(got, artifacts.Base) + " " + s.printed(got, artifacts.Head); saw != c.want {
				t.Errorf("the sides printed %q", saw)
			}
		})
	}
}

func TestAFileThatCannotBeHadStopsOnlyASideThatNeedsIt(t *testing.T) {
	const pointer = `echo '*.bin filter=lfs' >.gitattributes; printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 1\n' 0 >model.bin`
	for run, code := range map[string]int{"cat src/v": 0, "cat model.bin": 3, "cat ${build.dir}/model.bin": 3} {
		_, got := compareSetUp(t, setUp{before: pointer, build: "cp -r * ${build.dir}", run: run})
		if got.expect(code); strings.Contains(got.Stdout, "model.bin is only a pointer") != (code == 3) {
			t.Errorf("%s: %s", run, got.Stdout)
		}
	}
}

func TestSIGKILLLeavesNoCheckoutAndNoChange(t *testing.T) {
	t.Parallel()
	s, first := compareSetUp(t, setUp{
		before: "seq 2000 | xargs -I{} touch src/{}", job: "mkdir node_modules; touch node_modules/d",
		build: "rm -r node_modules; echo >>src/v; cp src/v $OUT/v", run: "cat src/v; echo >>src/v",
	})
	first.expect(0)
	const state = "git status --short --ignored | grep -v runs/; git worktree list; cat src/v; ls -A $OUT node_modules; grep -c . /proc/self/mountinfo"
	before := s.must("sh", "-c", state)
	for _, moment := range []string{"*/git", "*/0/live/tree/work/src/1000", "*/1/kept", "*/0/live/overlays", "*/1/live/overlays" + s.Dir + "/../out/v", "*/api"} {
		j := s.start("compare", "api.yaml", "--base-ref", "base")
		j.await(moment, func() bool {
			found, _ := filepath.Glob(filepath.Join(s.temp, moment))
			return len(found) > 0
		})
		j.signal(syscall.SIGKILL)
		j.wait()
		for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
			if left, _ := os.ReadDir(s.temp); len(left)+len(s.residue()) == 0 {
				break
			} else if time.Since(began) > 30*time.Second {
				t.Fatalf("killed at %s, it left %v and %q", moment, left, s.residue())
			}
		}
		if after := s.must("sh", "-c", state); after != before {
			t.Fatalf("killed at %s:\n%s\nand before:\n%s", moment, after, before)
		}
	}
}
