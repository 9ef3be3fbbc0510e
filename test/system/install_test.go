package system

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	module  = "github.com/perfcage/perfcage"
	release = "v0.0.1"
)

// TestInstallation installs the checkout in each way that the manual offers, with no network. The
// ways share one module cache and the release's build settings, so each package compiles once.
func TestInstallation(t *testing.T) {
	origin := newSandboxIn(t, "INSTALL", "git", "tar", "go")
	origin.publish()
	offline := []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + origin.Dir + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		"GIT_ALLOW_PROTOCOL=file", "GONOPROXY=" + module, "GOSUMDB=off", "GOTOOLCHAIN=local",
		"GOPROXY=file://" + strings.TrimSpace(origin.must("go", "env", "GOMODCACHE")) + "/cache/download",
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=" + os.Getenv("GOFLAGS") + " -modcacherw -trimpath", "CGO_ENABLED=0",
	}
	newUser := func(t *testing.T) *sandbox {
		s := newSandboxIn(t, "INSTALL")
		s.Env = append(append(s.Env, offline...), "PERF_SLO_MULTIPLIER=20")
		return s
	}

	// Each way installs in turn, and then the waits for load run side by side.
	t.Run("the release archive runs the README's scenario", func(t *testing.T) {
		s := newUser(t)
		s.Env = append(s.Env, "RELEASE_TARGETS="+runtime.GOOS+"/"+runtime.GOARCH, "RELEASE_DIR="+s.Dir)
		s.must(filepath.Join(origin.Dir, "scripts/release"))
		name := fmt.Sprintf("perfcage_%s_%s_%s", release, runtime.GOOS, runtime.GOARCH)
		want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(s.read(name+".tar.gz"))), name)
		if got := s.read("perfcage_" + release + "_checksums.txt"); got != want {
			t.Errorf("checksums %q, want %q", got, want)
		}
		s.must("tar", "-xzf", name+".tar.gz")
		for _, completion := range []string{"perfcage.bash", "_perfcage", "perfcage.fish"} {
			if !strings.Contains(s.read(name, "completions", completion), "__complete") {
				t.Errorf("%s is not a completion script", completion)
			}
		}
		program := filepath.Join(s.Dir, name, "perfcage")
		requireStatic(t, program)
		t.Parallel()
		s.runWithoutGo(program, readmeBlock(t, "yaml"))
	})

	t.Run("go install gives a command that runs a scenario", func(t *testing.T) {
		s := newUser(t)
		s.Env = append(s.Env, "GOBIN="+s.Dir)
		s.must("go", "install", module+"/cmd/perfcage@"+release)
		t.Parallel()
		s.runWithoutGo(filepath.Join(s.Dir, "perfcage"), strings.Replace(plainAPI, "./app", "./bin/api", 1)+briefLoad)
	})

	t.Run("a fresh module runs the README's Go example without etcd", func(t *testing.T) {
		s := newUser(t)
		s.write("checkout_test.go", readmeBlock(t, "go"))
		s.write("cmd/api/main.go", s.read(repository, "test/system/testdata/app/main.go"))
		s.must("go", "mod", "init", "example.com/shop")
		s.must("go", "get", module+"/perf@"+release)
		s.must("go", "build", "-mod=mod", "./cmd/api") // the service's own imports, at the versions that perf asks for
		if built := s.must("go", "list", "-deps", "-test", "."); !strings.Contains(built, module+"/perf\n") || strings.Contains(built, "etcd") {
			t.Errorf("want perf and no etcd among the packages:\n%s", built)
		}
		t.Parallel()
		s.startProgram("go", "test", "-v", ".").wait().expect(0, "--- SKIP")
		s.Env = append(s.Env, "PERF_RUN=1")
		s.startProgram("go", "test", "-v", "-count=1", ".").wait().expect(0, "--- PASS")
		if runs, _ := filepath.Glob(filepath.Join(s.Dir, "_artifacts/*/latest/samples.csv")); len(runs) == 0 {
			t.Error("the test passed but stored no run")
		}
	})
}

// must runs a program that has to succeed, and returns its standard output.
func (s *sandbox) must(program string, args ...string) string {
	s.t.Helper()
	return s.startProgram(program, args...).wait().expect(0).Stdout
}

// publish makes the working folder a git repository that holds the checkout, as it is now, as a release.
func (s *sandbox) publish() {
	s.t.Helper()
	s.must("bash", "-c", `set -euo pipefail
		git -C "$1" ls-files -z --cached --others --exclude-standard | tar -C "$1" --null --ignore-failed-read -T - -cf - | tar -xf -
		export GIT_CONFIG_GLOBAL=/dev/null
		git init -q
		git add -A
		git -c user.name=test -c user.email=test@example.com commit -qm release
		git tag "$2"`, "publish", repository, release)
}

// runWithoutGo has an installed perfcage run a scenario whose service is ./bin/api.
func (s *sandbox) runWithoutGo(program, scenario string) {
	s.t.Helper()
	s.must("install", "-D", binary(s.t, "./test/system/testdata/app"), "bin/api")
	s.write("Makefile", "bin/api:\n")
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(dir, "go"))
		return err == nil
	})
	s.Env = append(s.Env, "PATH="+strings.Join(path, ":"))
	s.startProgram(program, "version").wait().expect(0, "perfcage "+release+" ")
	if report := s.startProgram(program, "run", "--json", s.write("s.yaml", scenario)).wait().report(0); report.Load.OK == 0 || report.Uncapped {
		s.t.Errorf("%d operations succeeded; uncapped: %v", report.Load.OK, report.Uncapped)
	}
}

func requireStatic(t *testing.T, program string) {
	t.Helper()
	file, err := elf.Open(program)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the program needs a dynamic loader")
	}
}

// readmeBlock returns the README's first code block in a language.
func readmeBlock(t *testing.T, language string) string {
	t.Helper()
	readme, err := os.ReadFile(filepath.Join(repository, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```").FindSubmatch(readme)
	if block == nil {
		t.Fatalf("README.md has no %s block", language)
	}
	return string(block[1])
}
