package promises

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A shell runs command lines as a user would, in a folder of its own. The folder starts with a
// release's stored runs, under runs, and its keys and user folders, upgraded.
//
// $URL answers every request. A request to $INTERRUPT is the user's Ctrl-C. $REPOSITORY is the checkout.
// No container engine is within reach, so that what the host has installed changes nothing.
type shell struct {
	t       *testing.T
	release release
	dir     string
	env     []string
	request chan struct{} // to $INTERRUPT
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (o outcome) output() string { return o.stdout + o.stderr }

// settings matches the caller's variables that would change what a command does.
var settings = regexp.MustCompile(`^(PERF_|WORKER_|COORDINATOR_|GITHUB_|OTEL_|CI_PROJECT_DIR=|NO_COLOR=|GOMAXPROCS=)`)

// slowPrograms are built only for a line that names them.
var slowPrograms = map[string]string{"cluster": "./cmd/cluster", "scenarios.test": "./scenarios"}

func newShell(t *testing.T, r release) *shell {
	t.Helper()
	build(t, "perfcage", "./cmd/perfcage")
	s := &shell{t: t, release: r, dir: t.TempDir(), request: make(chan struct{}, 1)}
	unpack(t, r.path("stored/runs.tar.gz"), s.dir)
	for _, folder := range []string{"keys", "user"} {
		if _, err := os.Stat(r.path(folder)); err == nil {
			must(t, os.CopyFS(filepath.Join(s.dir, folder), os.DirFS(r.path(folder))))
		}
	}
	for _, b := range r.breaks(t) {
		if strings.HasPrefix(b.file, "keys/") || strings.HasPrefix(b.file, "user/") {
			writeFile(t, filepath.Join(s.dir, b.file), r.upgraded(t, b.file))
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/interrupt" {
			select {
			case s.request <- struct{}{}:
			default:
			}
			<-request.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	s.env = append(slices.DeleteFunc(os.Environ(), settings.MatchString),
		"PATH="+bin+":"+os.Getenv("PATH"), "PERF_LOCK="+filepath.Join(s.dir, "lock"), "TERM=xterm",
		"PERF_ENGINE=no-engine",
		"URL="+server.URL, "INTERRUPT="+server.URL+"/interrupt", "REPOSITORY="+repository)
	return s
}

// run runs one line, with variables added to the environment.
func (s *shell) run(line string, variables ...string) outcome {
	s.t.Helper()
	for _, word := range strings.Fields(line) {
		if pkg, ok := slowPrograms[word]; ok {
			build(s.t, word, pkg)
		}
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, slices.Concat(s.env, variables), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	must(s.t, cmd.Start())

	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	var err error
	select {
	case err = <-ended:
	case <-s.request:
		_ = cmd.Process.Signal(os.Interrupt)
		err = <-ended
	}
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(s.t, err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func unpack(t *testing.T, archive, dir string) {
	t.Helper()
	plain, err := gzip.NewReader(strings.NewReader(readFile(t, archive)))
	must(t, err)
	for files := tar.NewReader(plain); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		switch path := filepath.Join(dir, header.Name); header.Typeflag {
		case tar.TypeDir:
			must(t, os.MkdirAll(path, 0o755))
		case tar.TypeSymlink:
			must(t, os.Symlink(header.Linkname, path))
		default:
			content, err := io.ReadAll(files)
			must(t, err)
			writeFile(t, path, string(content))
		}
	}
}
