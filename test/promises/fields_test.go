package promises

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

// typedDocuments are the outputs and files whose JSON is a public type's. Reflection finds even the
// fields that no one output has.
var typedDocuments = map[string]any{
	"report": analyze.Report{}, "analyze": analyze.SpanReport{},
	"compare": analyze.Comparison{}, "capacity": analyze.Capacity{}, "fit": analyze.Fit{},
	"run.json": artifacts.Run{}, "study.json": artifacts.Study{}, "cgroup.jsonl": artifacts.Reading{},
}

// printedDocuments are known only by what is printed. Together, a name's commands show all its fields.
var printedDocuments = map[string][]string{
	"version": {"perfcage version --json"},
	"suggest": {"perfcage check runs/pass --suggest --json"},
	"summary": {"perfcage summary runs/pass runs/death --json"},
	"budget":  {"perfcage budget keys/budget.yaml --json --shards 2 <keys/failed.jsonl"},

	"report.json": {"perfcage report runs/death >&2 && cat runs/death/latest/report.json"},
	"load":        {"perfcage load $URL -n 2 --json"},
	"run-one":     {"perfcage run user/deployed.yaml --json"},
	"run-several": {"perfcage run user/deployed.yaml user/deployed.yaml --json"},
}

// tables print CSV, whose columns a program may take by position.
var tables = map[string]string{
	"samples.csv": "perfcage load $URL -n 2 >&2 && cat _artifacts/load/latest/samples.csv",
	"analyze-csv": "perfcage analyze runs/pass/latest --csv",
}

// systemDocuments need root. Only a user who cannot have a cap is shown a fix.
var systemDocuments = map[string][]string{
	"doctor": {"perfcage doctor --json", "XDG_RUNTIME_DIR=$PWD setpriv --reuid 65534 --regid 65534 --clear-groups perfcage doctor --json"},
}

func TestJSONFieldsAreKept(t *testing.T) {
	today := fields(newShell(t, firstRelease))
	eachRelease(t, "fields.txt", func(t *testing.T, r release) {
		expectKept(t, missingFields(r.list(t, "fields.txt"), today))
	})
	t.Run("system", func(t *testing.T) {
		needSystem(t)
		today := printedFields(newShell(t, firstRelease), systemDocuments)
		eachRelease(t, "system-fields.txt", func(t *testing.T, r release) {
			expectKept(t, missingFields(r.list(t, "system-fields.txt"), today))
		})
	})
}

func TestJSONFieldsGuardCanFail(t *testing.T) {
	type row struct {
		Renamed  int `json:"renamed"`
		Retyped  int `json:"retyped"`
		Hidden   int `json:"hidden"`
		Omitted  int `json:"omitted"`
		Promoted int `json:"promoted,omitempty"`
	}
	type changedRow struct {
		Renamed  int     `json:"new_name"`
		Retyped  float64 `json:"retyped"`
		Hidden   int     `json:"-"`
		Omitted  int     `json:"omitted,omitempty"`
		Promoted int     `json:"promoted"`
		Added    int     `json:"added"`
	}
	expectBroken(t, missingFields(typeFields("rows ", reflect.TypeFor[[]row]()), typeFields("rows ", reflect.TypeFor[[]changedRow]())),
		"[].renamed integer", "[].retyped integer", "[].hidden integer", "[].omitted integer")

	released, changed := decode(t, `{"a": [{"renamed": 1, "retyped": 1}]}`), decode(t, `{"a": [{"added": 1, "retyped": "1"}]}`)
	expectBroken(t, missingFields(valueFields("doc ", released), valueFields("doc ", changed)), ".a[].renamed number", ".a[].retyped number")
}

// missingFields lets an optional field become one that is always there, but not the reverse.
func missingFields(promised, today []string) []string {
	for _, line := range today {
		today = append(today, line+optional)
	}
	return missing(promised, today)
}

func fields(s *shell) []string {
	lines := printedFields(s, printedDocuments)
	for name, value := range typedDocuments {
		lines = append(lines, typeFields(name+" ", reflect.TypeOf(value))...)
	}
	for name, command := range tables {
		header, _, _ := strings.Cut(s.run(command).stdout, "\n")
		before := "^"
		for column := range strings.SplitSeq(strings.TrimSpace(header), ",") {
			lines, before = append(lines, name+" "+column+" after "+before), column
		}
	}
	slices.Sort(lines)
	return lines
}

func printedFields(s *shell, documents map[string][]string) (lines []string) {
	for name, commands := range documents {
		for _, command := range commands {
			got := s.run(command)
			if !json.Valid([]byte(got.stdout)) {
				s.t.Fatalf("%s printed no JSON document:\n%s", command, got.output())
			}
			lines = append(lines, valueFields(name+" ", decode(s.t, got.stdout))...)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
