package ci

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/test/suite"
)

func TestRealBenchstatFindsTheChange(t *testing.T) {
	suite.Need(t, "INSTALL", "benchstat")
	var files []string
	for name, p50 := range []time.Duration{10 * time.Millisecond, 15 * time.Millisecond} {
		var joined strings.Builder
		for i := range 6 {
			r := failedRun("größe " + awkward)
			r.Load.P50 = p50 + time.Duration(i)
			joined.WriteString(written(t, Bench, r))
		}
		files = append(files, filepath.Join(t.TempDir(), []string{"old", "new"}[name]))
		if err := os.WriteFile(files[name], []byte(joined.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, err := exec.CommandContext(t.Context(), "benchstat", files...).CombinedOutput()
	if err != nil || !regexp.MustCompile(`p50-sec/op.*\nGröße_a\S+ +10.00m .* 15.00m .*\+50.00% \(p=0.002 n=6\)`).Match(out) {
		t.Errorf("%v:\n%s", err, out)
	}
}
