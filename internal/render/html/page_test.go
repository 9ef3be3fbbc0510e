package html

import (
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/stages"
	"github.com/perfcage/perfcage/slo"
)

// filled returns a T with s in every string, n in every number, and lists of the given length
// down to the third level, so that a field added to a report is tested without being named here.
func filled[T any](s string, n int64, length int) *T {
	var fill func(v reflect.Value, lists, pointers int)
	fill = func(v reflect.Value, lists, pointers int) {
		switch {
		case !v.CanSet():
		case v.Kind() == reflect.String:
			v.SetString(s)
		case v.CanInt():
			v.SetInt(n)
		case v.CanFloat():
			v.SetFloat(float64(n))
		case v.Kind() == reflect.Pointer && pointers < 4:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem(), lists, pointers+1)
		case v.Kind() == reflect.Slice && lists < 3:
			size := []int{length, length, 1}[lists]
			v.Set(reflect.MakeSlice(v.Type(), size, size))
			for i := range size {
				fill(v.Index(i), lists+1, pointers)
			}
		case v.Kind() == reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i), lists, pointers)
			}
		}
	}
	value := new(T)
	fill(reflect.ValueOf(value).Elem(), 0, 0)
	return value
}

func render(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	if err := write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func everyPage(s string, n int64, length int) map[string]func(io.Writer) error {
	return map[string]func(io.Writer) error{
		"run":        func(w io.Writer) error { return Run(w, filled[analyze.Report](s, n, length)) },
		"spans":      func(w io.Writer) error { return Spans(w, filled[analyze.SpanReport](s, n, length)) },
		"comparison": func(w io.Writer) error { return Comparison(w, filled[analyze.Comparison](s, n, length)) },
		"capacity":   func(w io.Writer) error { return Capacity(w, filled[analyze.Capacity](s, n, length)) },
		"fit":        func(w io.Writer) error { return Fit(w, filled[analyze.Fit](s, n, length)) },
		"index": func(w io.Writer) error {
			return Index(w, ".", stages.Of([]*analyze.Report{filled[analyze.Report](s, n, length)}), []Kept{*filled[Kept](s, n, length)})
		},
	}
}

func TestEveryNameStaysText(t *testing.T) {
	for name, write := range everyPage(`"'</script><img src=x onerror=alert(1)><!--`, 7, 2) {
		page := render(t, write)
		if strings.Contains(page, "<img") || strings.Contains(page, "<!--") || strings.Count(page, "<script") != strings.Count(page, "</script") {
			t.Errorf("%s: a name became markup", name)
		}
		if !strings.Contains(page, "&lt;img src=x") {
			t.Errorf("%s: the name is not shown", name)
		}
	}
}

func TestEmptyAndZeroReportsRender(t *testing.T) {
	for length := range 3 {
		for name, write := range everyPage("", 0, length) {
			if found := regexp.MustCompile(`.{0,60}(NaN|Inf|ZgotmplZ).{0,20}`).FindString(render(t, write)); found != "" {
				t.Errorf("%s, lists of %d: %s", name, length, found)
			}
		}
	}
	if page := render(t, func(w io.Writer) error { return Run(w, &analyze.Report{Uncapped: true}) }); !strings.Contains(page, "UNCAPPED") {
		t.Error("an uncapped run does not say so")
	}
}

func TestAHugeReportStaysUnderThreeMegabytes(t *testing.T) {
	r := filled[analyze.Report](strings.Repeat("<", 1000), 7, 2)
	root := &analyze.Frame{Name: "all", Value: 1000}
	for i := range 1000 {
		root.Children = append(root.Children, analyze.Frame{Name: strconv.Itoa(i) + strings.Repeat("x", 500), Value: 1})
	}
	for range 10 {
		r.Profiles = append(r.Profiles, analyze.Profile{Flame: root})
	}
	page := render(t, func(w io.Writer) error { return Run(w, r) })
	if len(page) >= 3_000_000 || !strings.Contains(page, "to keep the page small") || !strings.Contains(page, "<dt>Host</dt>") {
		t.Errorf("%d bytes; it must say that it is trimmed, and keep the settings", len(page))
	}
}

func TestLimitsAndFaultsAreDrawnWhereTheyBelong(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	r := &analyze.Report{
		SLOs:     []analyze.SLOResult{{SLO: "p90 < 20ms", Base: 20e6, Result: slo.Result{Limit: 20e6}}},
		Curve:    []analyze.CurvePoint{{Percentile: 0, Latency: 10 * ms}, {Percentile: 99, Latency: 30 * ms}, {Percentile: 100, Latency: 50 * ms}},
		Timeline: []analyze.Tick{{Length: 5 * s}, {At: 5 * s, Length: 5 * s}},
		Run: &artifacts.Run{
			Measure: artifacts.Window{Start: 3 * s},
			Faults:  []artifacts.Fault{{At: 5 * s, For: s, Action: "pause", Process: "db"}},
		},
	}
	page := render(t, func(w io.Writer) error { return Run(w, r) })
	// The y axis ends at 1.12 x 50ms, and the x axis at 2.1 nines.
	for _, want := range []string{`class="dot bad" style="left:47.62%;bottom:35.71%"`, `style="left:20.00%;width:10.00%" title="pause db"`} {
		if !strings.Contains(page, want) {
			t.Errorf("no %s", want)
		}
	}
}
