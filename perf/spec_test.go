package perf

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

// leaves calls visit with the path of each exported value beneath v that has no parts. Lists, maps
// and pointers are entered at their one element, which grow makes.
func leaves(v reflect.Value, path string, grow bool, visit func(path string, v reflect.Value)) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		for field, value := range v.Fields() {
			if field.IsExported() {
				leaves(value, path+"."+field.Name, grow, visit)
			}
		}
	case kind == reflect.Pointer && (grow || !v.IsNil()):
		if grow {
			v.Set(reflect.New(v.Type().Elem()))
		}
		leaves(v.Elem(), path, grow, visit)
	case kind == reflect.Slice && (grow || v.Len() > 0):
		if grow {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		leaves(v.Index(0), path, grow, visit)
	case kind == reflect.Map && grow:
		element := reflect.New(v.Type().Elem()).Elem()
		leaves(element, path, grow, visit)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), element)
	case kind == reflect.Map && v.Len() > 0:
		leaves(v.MapIndex(reflect.ValueOf("key")), path, grow, visit)
	default:
		visit(path, v)
	}
}

// filled is a T in which every leaf is set but the one at except, and the paths of those that are.
func filled[T any](t *testing.T, except string) (value T, paths []string) {
	samples := []any{true, "text", 1, HTTP{}, io.Discard, time.Unix(1, 0)}
	leaves(reflect.ValueOf(&value).Elem(), "", true, func(path string, v reflect.Value) {
		i := slices.IndexFunc(samples, func(sample any) bool { return reflect.TypeOf(sample).ConvertibleTo(v.Type()) })
		if i < 0 {
			t.Fatalf("%s: add a sample of %s", path, v.Type())
		}
		if path != except {
			v.Set(reflect.ValueOf(samples[i]).Convert(v.Type()))
			paths = append(paths, path)
		}
	})
	return value, paths
}

func unset(value any) (paths []string) {
	leaves(reflect.ValueOf(value), "", false, func(path string, v reflect.Value) {
		if v.IsZero() {
			paths = append(paths, path)
		}
	})
	return paths
}

// innerNames are those of the public fields that go by another name inside.
var innerNames = map[string]string{".Target": ".Operation", ".SLOs": ".Text", ".SLOLines": ".Line"}

// carries checks that convert takes each field of a T to one field of the same name, and that it
// fills all of its result but the fields in own.
func carries[T, Inner any](t *testing.T, convert func(T) Inner, own ...string) (typeName string) {
	t.Helper()
	typeName = reflect.TypeFor[T]().Name()
	whole, paths := filled[T](t, "")
	empty := unset(convert(whole))
	if !slices.Equal(empty, own) {
		t.Errorf("%s leaves %q empty inside; want only %q", typeName, empty, own)
	}
	for _, path := range paths {
		without, _ := filled[T](t, path)
		lost := slices.DeleteFunc(unset(convert(without)), func(inner string) bool { return slices.Contains(empty, inner) })
		name := filepath.Ext(path)
		if len(lost) != 1 || filepath.Ext(lost[0]) != cmp.Or(innerNames[name], name) {
			t.Errorf("%s%s reaches %q inside; carry it over in spec.go", typeName, path, lost)
		}
	}
	return typeName
}

func TestEveryFieldOfAScenarioReachesTheSpec(t *testing.T) {
	carries(t, Scenario.spec,
		".LoadDir",                                                             // set for a base
		".Processes.Run.Name", ".Processes.Run.Timeout", ".Processes.Run.Once", // only a step has these
		".Load.Plan.Poisson",                    // set from Arrival when the scenario is resolved
		".Load.Plan.Midstream",                  // set for a slice
		".Load.Plan.Shard", ".Load.Plan.Shards", // set from the options
		".Load.Plan.Only",                                                                                              // set for a rare request
		".Load.Plan.Start", ".Load.Plan.Epoch", ".Load.Plan.TracePrefix", ".Load.Plan.Parts", ".Load.Plan.PlainTimers") // set for each round
}

func TestEveryFieldOfEveryTargetReachesTheSpec(t *testing.T) {
	checked := []string{
		carries(t, HTTP.operation), carries(t, GRPC.operation), carries(t, WebSocket.operation), carries(t, Flow.operation), carries(t, Mix.operation),
		"Func", "Connect", // they have no fields, and the compiler holds Op to its twin
	}
	source, err := os.ReadFile("spec.go")
	if err != nil {
		t.Fatal(err)
	}
	var declared []string
	for _, method := range regexp.MustCompile(`(\w+)\) operation\(\)`).FindAllSubmatch(source, -1) {
		declared = append(declared, string(method[1]))
	}
	if !slices.Equal(declared, checked) {
		t.Errorf("spec.go has the targets %q, and this test %q", declared, checked)
	}
}

// innerOptions is where the options of a study go; Own takes those that it alone has.
type innerOptions[T any] struct {
	Plan  scenario.Options
	Study study.Options
	Own   T
}

func inner[T any](o Options, own T) innerOptions[T] {
	o.runtime, o.plainTimers = &fake.Runtime{}, true
	return innerOptions[T]{o.spec(), o.study(), own}
}

func TestEveryOptionReachesThePlanOrTheStudy(t *testing.T) {
	carries(t, func(o CompareOptions) any { return inner(o.Options, o.comparison()) },
		".Own.Plans", ".Own.Rule.Strict", ".Own.FalseAlarms", ".Own.Pilot", ".Own.Unprofiled") // the study's record takes Strict from the plan
	carries(t, func(o FitOptions) any {
		return inner(o.Options, struct {
			Headroom *float64
			Accept   string // only a comparison has a use for it
		}{o.Headroom, o.Accept})
	})
}
