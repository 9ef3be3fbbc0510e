package proc_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// TestMain lets the test binary play the processes that a shell cannot.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "play" {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "hog": // MiB
		size, _ := strconv.Atoi(os.Args[3])
		memory, err := syscall.Mmap(-1, 0, size<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		if err != nil {
			panic(err)
		}
		for i := 0; i < len(memory); i += 4096 {
			memory[i] = 1
		}
		fmt.Println("ready")
	case "listen":
		listener, err := net.Listen("tcp", os.Args[3])
		if err != nil {
			panic(err)
		}
		fmt.Printf("ready %d\n", listener.Addr().(*net.TCPAddr).Port)
		_, _ = listener.Accept()
	}
	time.Sleep(time.Hour)
}

func play(t *testing.T, args ...string) []string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	return append([]string{self, "play"}, args...)
}

func shell(script string) []string { return []string{"sh", "-c", script} }

const spin = "echo ready; while :; do :; done"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// limit ends a wait that would otherwise hang. It is long enough for an emulated machine.
const limit = time.Minute

func open(t testing.TB, runtime proc.Runtime, limits cgroup.Limits) proc.Cage {
	t.Helper()
	cage, err := runtime.Open(context.Background(), limits)
	must(t, err)
	t.Cleanup(func() { must(t, cage.Close()) })
	return cage
}

// running is a started process and its output.
type running struct {
	proc.Process
	t     testing.TB
	wrote chan struct{}

	mu  sync.Mutex
	log bytes.Buffer
}

func launch(t testing.TB, cage proc.Cage, spec proc.Spec) *running {
	t.Helper()
	r := &running{t: t, wrote: make(chan struct{}, 1)}
	spec.Output = r
	if spec.Env == nil {
		spec.Env = []string{"PATH=" + os.Getenv("PATH")}
	}
	var err error
	r.Process, err = cage.Start(spec)
	must(t, err)
	return r
}

func (r *running) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case r.wrote <- struct{}{}:
	default:
	}
	return r.log.Write(p)
}

func (r *running) output() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// ready waits for a line "ready" or "ready N", and returns N.
func (r *running) ready() int {
	r.t.Helper()
	for timeout := time.After(limit); ; {
		ended := r.ended()
		if match := regexp.MustCompile(`(?m)^ready ?(\d*)\n`).FindStringSubmatch(r.output()); match != nil {
			n, _ := strconv.Atoi(match[1])
			return n
		} else if ended {
			r.t.Fatalf("the process %s before it was ready: %q", r.Exit(), r.output())
		}
		select {
		case <-r.wrote:
		case <-r.Done():
		case <-timeout:
			r.t.Fatalf("never ready: %q", r.output())
		}
	}
}

func (r *running) wait() proc.Exit {
	r.t.Helper()
	select {
	case <-r.Done():
	case <-time.After(limit):
		r.t.Fatalf("never ended: %q", r.output())
	}
	return r.Exit()
}

func (r *running) ended() bool {
	select {
	case <-r.Done():
		return true
	default:
		return false
	}
}

func usage(t testing.TB, cage proc.Cage) cgroup.Usage {
	t.Helper()
	u, err := cage.Usage()
	must(t, err)
	return u
}
