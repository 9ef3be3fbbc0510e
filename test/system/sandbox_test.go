package system

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/test/suite"
)

// repository is the module's root, and binaries the folder of what binary has built.
var repository, binaries string

func TestMain(m *testing.M) {
	var errRoot, errTemp error
	repository, errRoot = filepath.Abs("../..")
	binaries, errTemp = publicTemp()
	if err := errors.Join(errRoot, errTemp); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(binaries)
	os.Exit(code)
}

// publicTemp makes a folder that a process run as another user can enter, unlike t.TempDir's.
func publicTemp() (string, error) {
	dir, err := os.MkdirTemp("", "system-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

var builds sync.Map // by package, a func() (string, error)

// binary builds a package, named from the module's root, once. One whose name ends in ".test"
// stands for the test binary of the package without that ending.
func binary(t testing.TB, pkg string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) {
		path := filepath.Join(binaries, strings.TrimLeft(strings.ReplaceAll(pkg, "/", "_"), "._"), filepath.Base(pkg))
		cmd := exec.Command("go", "build", "-o", path, pkg)
		if tested, ok := strings.CutSuffix(pkg, ".test"); ok {
			cmd = exec.Command("go", "test", "-c", "-o", path, tested)
		}
		cmd.Dir = repository
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
		}
		return path, nil
	}))
	path, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// sandbox is where one test runs programs. They get their own working, temporary and lock
// folders, and none of the caller's PERF_* variables.
type sandbox struct {
	Dir string   // the working folder, so runs are kept in Dir/_artifacts
	Env []string // append to it; a later value wins

	t    testing.TB
	temp string

	mu     sync.Mutex
	owners []int // the programs whose cages this test answers for
}

// newSandbox opens a sandbox in the SYSTEM suite, which needs the given programs.
func newSandbox(t testing.TB, programs ...string) *sandbox {
	t.Helper()
	return newSandboxIn(t, "SYSTEM", programs...)
}

// newSandboxIn opens a sandbox in the named suite. The test ends with a residue check.
func newSandboxIn(t testing.TB, suiteName string, programs ...string) *sandbox {
	t.Helper()
	suite.Need(t, suiteName, programs...)
	root, err := publicTemp()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	s := &sandbox{t: t, Dir: filepath.Join(root, "work"), temp: filepath.Join(root, "tmp")}
	lock := filepath.Join(root, "lock")
	if err := errors.Join(os.Mkdir(s.Dir, 0o755), os.Mkdir(s.temp, 0o755), os.Mkdir(lock, 0o755)); err != nil {
		t.Fatal(err)
	}
	s.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PERF_") })
	s.Env = append(s.Env, "TMPDIR="+s.temp, "PERF_LOCK="+lock, "PERF_CACHE="+filepath.Join(root, "cache"))
	t.Cleanup(s.checkResidue)
	return s
}

// write puts a file in the working folder and returns its path.
func (s *sandbox) write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// run runs perfcage to its end.
func (s *sandbox) run(args ...string) outcome {
	s.t.Helper()
	return s.start(args...).wait()
}

// start runs perfcage in the background.
func (s *sandbox) start(args ...string) *job {
	s.t.Helper()
	return s.startProgram(binary(s.t, "./cmd/perfcage"), args...)
}

// startProgram runs any program in the background, as the leader of a process group. The end of
// the test kills that group.
func (s *sandbox) startProgram(program string, args ...string) *job {
	s.t.Helper()
	j := &job{t: s.t, cmd: exec.Command(program, args...), done: make(chan struct{})}
	j.cmd.Dir, j.cmd.Env, j.cmd.Stdout, j.cmd.Stderr = s.Dir, s.Env, &j.Stdout, &j.Stderr
	j.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := j.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	j.Pid = j.cmd.Process.Pid
	s.own(j.Pid)
	go func() {
		defer close(j.done)
		_ = j.cmd.Wait() // ProcessState has the outcome
	}()
	s.t.Cleanup(func() {
		if !j.ended() {
			_ = syscall.Kill(-j.Pid, syscall.SIGKILL)
			_ = j.cmd.Process.Kill()
		}
	})
	return j
}

// patience is how long a test waits for anything before it fails.
const patience = 3 * time.Minute

// job is a program in the background.
type job struct {
	Pid            int
	Stdout, Stderr transcript

	t    testing.TB
	cmd  *exec.Cmd
	done chan struct{}
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

func (j *job) signal(sig syscall.Signal) {
	j.t.Helper()
	if err := j.cmd.Process.Signal(sig); err != nil {
		j.t.Fatalf("%v\n%s%s", err, &j.Stdout, &j.Stderr)
	}
}

// await polls until happened is true, and fails the test if the job ends first.
func (j *job) await(what string, happened func() bool) {
	j.t.Helper()
	for began := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		if ended := j.ended(); happened() {
			return
		} else if ended || time.Since(began) > patience {
			j.t.Fatalf("waited in vain for %s\n%s%s", what, &j.Stdout, &j.Stderr)
		}
	}
}

// wait returns once the program has ended and nothing holds its output open.
func (j *job) wait() outcome {
	j.t.Helper()
	select {
	case <-j.done:
	case <-time.After(patience):
		j.t.Fatalf("%s is still running, or something holds its output open\n%s%s", j.cmd, &j.Stdout, &j.Stderr)
	}
	return outcome{Code: j.cmd.ProcessState.ExitCode(), Stdout: j.Stdout.String(), Stderr: j.Stderr.String(), t: j.t}
}

// outcome is how a program ended. Code is -1 after a signal.
type outcome struct {
	Code           int
	Stdout, Stderr string

	t testing.TB
}

// expect fails the test unless the exit code is code and each text is on one of the two streams.
func (o outcome) expect(code int, texts ...string) outcome {
	o.t.Helper()
	if o.Code != code {
		o.t.Fatalf("exit code %d, want %d\n%s%s", o.Code, code, o.Stdout, o.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Fatalf("the output lacks %q\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
	return o
}

// decode reads standard output as JSON.
func (o outcome) decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), into); err != nil {
		o.t.Fatalf("%v\n%s%s", err, o.Stdout, o.Stderr)
	}
}

// transcript is output that may be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
