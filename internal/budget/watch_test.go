package budget

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/test/suite"
)

func TestWatchdogStopsOnlyWhatIsWorking(t *testing.T) {
	const perTest, wall = "name: all, packages: ./..., per_test: 2s", "name: all, packages: ./..., wall: 2s"
	reported := `{"Action":"output","Package":"example.com/shop","Test":"A","Output":"--- PASS: A (0.00s)\n"}` + "\n"
	for _, c := range []struct {
		name, layer, stream string
		seconds             int
		multiplier          float64
		want                string
	}{
		{"a mere breach may finish", perTest, script("0 run A"), 6, 1, ""},
		{"far past is stopped", perTest, script("0 run A"), 7, 1, "stopped A (example.com/shop) after 7s"},
		{"the multiplier defers it", perTest, script("0 run A"), 7, 2, ""},
		{"a paused test is spared", perTest, script("0 run A", "0 pause A", "0 run B"), 7, 1, "stopped B "},
		{"a test whose closing event is held back is spared", perTest, script("0 run A", "0 run B") + reported, 7, 1, "stopped B "},
		{"a test whose subtests wait for a slot is spared", perTest, script("0 run A", "0 run A/x", "0 pause A/x", "0 run B"), 7, 1, "stopped B "},
		{"a test that hangs beside its paused subtest is stopped", perTest, script("0 run A", "0 run A/x", "0 pause A/x"), 7, 1, "stopped A "},
		{"a subtest is its parent's", perTest, script("0 run A", "0 run A/x"), 7, 1, "stopped A "},
		{"a layer far past its wall is stopped", wall, script("0 run A"), 7, 1, "wall budget of 2s, during A "},
		{"a hang in TestMain is stopped", wall, script("0 start"), 7, 1, "outside any test"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, s := layers(t, c.layer), read(t, c.stream)
			for i := 1; i <= c.seconds; i++ {
				s.watch(f, c.multiplier, second(i), time.Second)
			}
			if c.want == "" {
				if len(s.stopped) > 0 {
					t.Errorf("stopped: %+v", s.stopped)
				}
				return
			}
			if r := Judge(f, s, c.multiplier); len(s.stopped) != 1 || r.Verdict != Fail || !strings.Contains(r.Reasons[0], c.want) {
				t.Errorf("want one stop with %q, got %s %q", c.want, r.Verdict, r.Reasons)
			}
		})
	}
}

func TestGoTestGetsItsFlags(t *testing.T) {
	for given, want := range map[string]string{
		"go test ./...":         "go test -json -count=1 ./...",
		"go test -C x -count=3": "go test -C x -json -count=1 -count=3",
		"/bin/go -C x test":     "/bin/go -C x test -json -count=1",
		"make test":             "make test",
	} {
		if got := withTestFlags(strings.Fields(given)); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s became %q", given, got)
		}
	}
}

func TestCommandThatFailsAfterAGoodStreamIsNoPass(t *testing.T) {
	f := layers(t, roomy)
	var stderr, saved bytes.Buffer
	s, err := Run(t.Context(), f, Command{Args: []string{"sh", "-c", "cat testdata/pass.jsonl; exit 7"}, Multiplier: 1, Stderr: &stderr, Save: &saved})
	if err != nil {
		t.Fatal(err)
	}
	if r := Judge(f, s, 1); r.Verdict != Invalid || !strings.Contains(r.Reasons[0], "exit status 7") {
		t.Errorf("got %s %q", r.Verdict, r.Reasons)
	}
	if saved.String() != recorded(t, "pass") || !strings.Contains(stderr.String(), "ok    example.com/shop/pay") {
		t.Errorf("saved %d bytes; progress was %q", saved.Len(), &stderr)
	}
}

func TestRealHangIsStoppedAndLeavesNothing(t *testing.T) {
	suite.Need(t, "SYSTEM", "go")
	f, work := layers(t, "name: all, packages: ./..., per_test: 100ms"), t.TempDir()
	t.Setenv("GOTMPDIR", work)
	s, err := Run(t.Context(), f, Command{Args: strings.Fields("go test -C testdata/shop ./hang"), Multiplier: 1, Stderr: os.Stderr})
	if err != nil {
		t.Fatal(err)
	}
	if r := Judge(f, s, 1); r.Verdict != Fail || len(r.Reasons) != 1 || !strings.Contains(r.Reasons[0], "stopped TestStuck") {
		t.Errorf("got %s %q", r.Verdict, r.Reasons)
	}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); bytes.HasPrefix(command, []byte(work)) {
			t.Errorf("still running: %q", command)
		}
	}
}
