package system

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// newAppSandbox opens a sandbox, side by side with other tests, in which testdata/app is ./app.
func newAppSandbox(t *testing.T) *sandbox {
	t.Helper()
	t.Parallel()
	s := newSandbox(t)
	s.addApp()
	return s
}

func (s *sandbox) addApp() {
	s.t.Helper()
	if err := os.Symlink(binary(s.t, "./test/system/testdata/app"), filepath.Join(s.Dir, "app")); err != nil {
		s.t.Fatal(err)
	}
}

// judge runs a scenario, written as s.yaml, that must end with the exit code and print the texts.
func (s *sandbox) judge(scenario string, code int, texts ...string) *analyze.Report {
	s.t.Helper()
	return s.run("run", "--json", s.write("s.yaml", scenario)).report(code, texts...)
}

// report is expect, and reads the output of --json.
func (o outcome) report(code int, texts ...string) *analyze.Report {
	o.t.Helper()
	var report analyze.Report
	o.expect(code, texts...).decode(&report)
	return &report
}

// read returns a file's text. A relative path starts at the working folder.
func (s *sandbox) read(path ...string) string {
	s.t.Helper()
	if !filepath.IsAbs(path[0]) {
		path = append([]string{s.Dir}, path...)
	}
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(text)
}

// result finds the outcome of the SLO that starts with prefix.
func result(t *testing.T, report *analyze.Report, prefix string) analyze.SLOResult {
	t.Helper()
	for _, r := range report.SLOs {
		if strings.HasPrefix(r.SLO, prefix) {
			return r
		}
	}
	t.Fatalf("no SLO starts with %q in %+v", prefix, report.SLOs)
	return analyze.SLOResult{}
}

// briefLoad fails the run unless the process api answers 200 at once.
const briefLoad = "\nload: {count: 20, http: 'http://${api.addr}/'}\n"

const plainAPI = "\nprocesses: [{name: api, command: './app -listen ${api.addr}', ready: {stable: 0}}]\n"
