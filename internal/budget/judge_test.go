package budget

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// The streams in testdata are real: record.sh made them from the shop module.
func recorded(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func openText(t *testing.T, content string) (*File, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"go.mod": "module example.com/shop // a comment\n", "b.yaml": content} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Open(filepath.Join(dir, "b.yaml"))
}

func layers(t *testing.T, list ...string) *File {
	t.Helper()
	f, err := openText(t, "layers:\n- {"+strings.Join(list, "}\n- {")+"}\n")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func read(t *testing.T, stream string) *Stream {
	t.Helper()
	s, err := Read(strings.NewReader(stream))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const roomy = "name: all, packages: [./...], wall: 1m, per_test: 10s"

func TestVerdicts(t *testing.T) {
	pass := recorded(t, "pass")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(pass, "\n", "\r\n"))
	midTable := pass[:strings.Index(pass, "\n"+lineWith(pass, "--- PASS: TestTable/a"))+1]
	for _, c := range []struct {
		name, stream string
		layers       []string
		multiplier   float64
		verdict      string
		says         string
	}{
		{"within budget passes", pass, []string{roomy}, 1, Pass, "TestOutlasts"},
		{"saved by PowerShell passes", utf16, []string{roomy}, 1, Pass, "TestOutlasts"},
		{"merged standard error passes", "go: downloading x v1\n" + pass, []string{roomy}, 1, Pass, ""},
		{"wall breach fails", pass, []string{"name: all, packages: ./..., wall: 1s"}, 1, Fail, "over its wall budget of 1s"},
		{"slow test fails", pass, []string{"name: all, packages: ./..., per_test: 550ms"}, 1, Fail, "TestOutlasts (example.com/shop/cart) took 600ms"},
		{"multiplier relaxes both", pass, []string{"name: all, packages: ./..., wall: 1s, per_test: 550ms"}, 30, Pass, "multiplied by 30"},
		{"failed subtest fails with its output", recorded(t, "fail"), []string{roomy}, 1, Fail, "got 3, want <4>"},
		{"build failure fails with the compiler's words", recorded(t, "broken"), []string{roomy}, 1, Fail, "undefined: missing"},
		{"plain-text build failure fails", pass + "FAIL\texample.com/shop/x [build failed]\n", []string{roomy}, 1, Fail, "shop/x did not build"},
		{"timeout names the test", recorded(t, "timeout"), []string{roomy}, 1, Fail, "TestStuck (example.com/shop/hang) was still running"},
		{"failing TestMain fails", pass + `{"Action":"fail","Package":"p"}`, []string{roomy}, 1, Fail, "p failed outside any test"},
		{"cached is invalid", recorded(t, "cached"), []string{roomy}, 1, Invalid, "-count=1"},
		{"cut between lines is invalid", midTable, []string{roomy}, 1, Invalid, "TestTable (example.com/shop/cart)"},
		{"cut inside a line is invalid", pass + `{"Time":"20`, []string{roomy}, 1, Invalid, "not a whole event"},
		{"no input is invalid", "", []string{roomy}, 1, Invalid, "no test events"},
		{"output without -json is invalid", "ok  \tp\t0.1s\n", []string{roomy}, 1, Invalid, "go test -json"},
		{"empty layer is invalid", pass, []string{roomy, "name: e2e, packages: ./e2e, wall: 1s"}, 1, Invalid, "layer e2e is empty"},
		{"layer of skips is invalid", pass, []string{"name: s, run: Skips, wall: 1s", roomy}, 1, Invalid, "every test in it was skipped"},
		{"stray test is invalid", pass, []string{"name: c, packages: example.com/shop/cart/..., wall: 1m"}, 1, Invalid, "in no layer: TestRound"},
		{"a breach outranks a gap", pass, []string{"name: c, packages: ./cart, wall: 1s"}, 1, Fail, "in no layer"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := Judge(layers(t, c.layers...), read(t, c.stream), c.multiplier)
			if page := r.Page(false); r.Verdict != c.verdict || !strings.Contains(page, c.says) {
				t.Errorf("want %s and %q, got:\n%s", c.verdict, c.says, page)
			}
		})
	}
}

func lineWith(stream, part string) string {
	for line := range strings.Lines(stream) {
		if strings.Contains(line, part) {
			return line
		}
	}
	return ""
}

func TestEachTestIsChargedItsOwnWorkOnce(t *testing.T) {
	r := Judge(layers(t, "name: waits, run: Waits, wall: 1m", "name: cart, packages: ./cart, wall: 1m", roomy), read(t, recorded(t, "pass")), 1)
	var got []string
	for _, l := range r.Layers {
		round := func(d time.Duration) time.Duration { return d.Truncate(100 * time.Millisecond) }
		got = append(got, fmt.Sprint(l.Name, " wall ", round(l.Wall), " sum ", round(l.Sum), " tests ", l.Tests))
		for _, test := range l.Slowest {
			got = append(got, fmt.Sprint(test.Test, " ", round(test.Time)))
		}
	}
	want := []string{
		"waits wall 100ms sum 100ms tests 1", "TestWaits 100ms",
		"cart wall 1.2s sum 1.2s tests 3", "TestOutlasts 600ms", "TestTable 400ms", "TestFanOut 200ms",
		"all wall 600ms sum 600ms tests 2", "TestSystemCharge 500ms", "TestRound 100ms",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// script builds one package's stream from lines of "second action test [elapsed]".
func script(lines ...string) string {
	var b strings.Builder
	for _, line := range lines {
		var at, elapsed int
		var action, test string
		_, _ = fmt.Sscan(line, &at, &action, &test, &elapsed)
		fmt.Fprintf(&b, `{"Time":%q,"Action":%q,"Package":"example.com/shop","Test":%q,"Elapsed":%d}`+"\n",
			second(at).Format(time.RFC3339), action, test, elapsed)
	}
	return b.String()
}

func second(n int) time.Time { return time.Unix(1e9+int64(n), 0) }

func TestGroupWaitingForSlotsIsNotCharged(t *testing.T) {
	s := read(t, script("0 start", "0 run T", "0 run T/g", "0 run T/g/a", "0 pause T/g/a",
		"7 cont T/g/a", "9 pass T/g/a 2", "9 pass T/g 0", "10 pass T 10", "10 pass"))
	if got := Judge(layers(t, roomy), s, 1).Layers[0].Sum; got != 3*time.Second {
		t.Errorf("charged %v, want 3s: 2s in the subtest and 1s of its own", got)
	}
}

func TestWallIncludesTestMainAndRepeatsCountApart(t *testing.T) {
	s := read(t, script("0 start", "5 run T", "6 pass T 1", "6 run T", "8 pass T 2", "9 pass"))
	if l := Judge(layers(t, roomy), s, 1).Layers[0]; l.Wall != 9*time.Second || l.Longest() != 2*time.Second || l.Tests != 2 {
		t.Errorf("got %+v", l)
	}
}
