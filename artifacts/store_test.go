package artifacts

import (
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stored(t *testing.T, root, name string, samples ...Sample) *Run {
	run := &Run{Scenario: Scenario{Name: name}, Epoch: time.Unix(0, 0)}
	w, err := Create(root, run)
	must(t, err)
	must(t, errors.Join(w.WriteSamples(samples), w.WriteReading(Reading{At: 1}), w.Close()))
	return run
}

func appendTo(t *testing.T, run *Run, file, text string) {
	f, err := os.OpenFile(filepath.Join(run.Dir, file), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, errors.Join(err, f.Close()))
}

func TestSamplesComeBackAndAreSafeCSV(t *testing.T) {
	want := []Sample{
		{Due: 1, Sent: 2, Done: 1 << 50, Late: 1, Seq: 7, Name: `a,"b"`},
		{Due: 5, Done: 9, Outcome: Unsent, Name: "=cmd()", Error: "'quoted"},
		{Outcome: Failed, Name: "日本", Error: "status 503"},
	}
	run := stored(t, t.TempDir(), "x", want...)
	var got []Sample
	must(t, run.Samples(func(s Sample) { got = append(got, s) }))
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	content, _ := os.ReadFile(filepath.Join(run.Dir, SamplesFile))
	rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	if err != nil || len(rows) != 4 || rows[1][4] != `a,"b"` || rows[2][4] != "'=cmd()" {
		t.Errorf("as CSV: %q, %v", rows, err)
	}
}

func TestTornLastLineIsPassedOverButDamageIsNamed(t *testing.T) {
	run := stored(t, t.TempDir(), "x", Sample{Done: 1})
	appendTo(t, run, SamplesFile, "12,13,1")
	appendTo(t, run, ReadingsFile, `{"at_ns":`)
	n := 0
	readings, err := run.Readings()
	must(t, errors.Join(err, run.Samples(func(Sample) { n++ })))
	if n != 1 || len(readings) != 1 {
		t.Errorf("%d samples, %d readings", n, len(readings))
	}
	appendTo(t, run, SamplesFile, "\n")
	if err := run.Samples(func(Sample) {}); err == nil || !strings.Contains(err.Error(), "samples.csv:3") {
		t.Errorf("got %v", err)
	}
}

func TestRunsOfOneInstantGetDirectoriesOfTheirOwnUnderTheRoot(t *testing.T) {
	root := t.TempDir()
	first, second := stored(t, root, "../a b/c"), stored(t, root, "../a b/c")
	if first.Dir == second.Dir || filepath.Dir(first.Dir) != filepath.Join(root, "a-b-c") {
		t.Fatalf("%s and %s", first.Dir, second.Dir)
	}
	for _, path := range []string{"a-b-c", "a-b-c/latest", "a-b-c/latest/", "a-b-c/latest/run.json"} {
		if run, err := Open(root + "/" + path); err != nil || run.Dir != second.Dir {
			t.Errorf("%s: %+v, %v", path, run, err)
		}
	}
}

func TestOpenNamesWhatItCannotRead(t *testing.T) {
	dir := t.TempDir()
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "not a run directory") {
		t.Errorf("empty: %v", err)
	}
	for content, cause := range map[string]string{`{"format":2,"state":{}}`: "use a newer one", `{}`: "no format version", `{`: "run.json"} {
		must(t, os.WriteFile(filepath.Join(dir, RunFile), []byte(content), 0o644))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", content, err)
		}
	}
}
