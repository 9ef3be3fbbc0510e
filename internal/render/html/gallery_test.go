package html

import (
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

func TestACrowdedPageKeepsItsOperationsAndLinksOnlyToWhatItDraws(t *testing.T) {
	r := &analyze.SpanReport{}
	for i := range 8000 {
		r.Operations = append(r.Operations, analyze.Operation{Service: "shop", Name: "op-" + strconv.Itoa(i)})
	}
	for i := range 20 {
		w := analyze.Waterfall{TraceID: strconv.Itoa(i)}
		for j := range 200 {
			long := strconv.Itoa(200*i+j) + strings.Repeat("<", 100)
			w.Spans = append(w.Spans, analyze.WaterfallSpan{Name: long, Attributes: []analyze.Attribute{{Key: "sql", Value: long}}})
		}
		r.Examples = append(r.Examples, w)
		r.OperationExamples = append(r.OperationExamples, analyze.Example{Service: "shop", Name: "op-" + strconv.Itoa(i), Waterfall: &w})
		r.Causes = append(r.Causes, analyze.Cause{Examples: []string{strconv.Itoa(19 - i)}})
	}
	page := render(t, func(w io.Writer) error { return Spans(w, r) })
	if len(page) >= 3_000_000 {
		t.Errorf("%d bytes", len(page))
	}
	for _, want := range []string{"op-7999", `href="#trace-19"`, "Some traces are left out", "examples are left out"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %s", want)
		}
	}
	for _, link := range regexp.MustCompile(`href="#((?:trace|example)-\d+)"`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(page, `id="`+link[1]+`"`) && !strings.Contains(page, `"`+link[1]+`":{`) {
			t.Errorf("%s is linked to, but not drawn", link[1])
		}
	}
}

func TestATraceWithHugeAttributesIsStillDrawn(t *testing.T) {
	w := analyze.Waterfall{TraceID: "a"}
	for i := range 200 {
		w.Spans = append(w.Spans, analyze.WaterfallSpan{
			Message: "message " + strconv.Itoa(i), Attributes: []analyze.Attribute{{Key: "body", Value: strconv.Itoa(i) + strings.Repeat("<", 5000)}},
		})
	}
	page := render(t, func(out io.Writer) error { return Spans(out, &analyze.SpanReport{Trace: &w}) })
	if !strings.Contains(page, `id="trace-a"`) || !strings.Contains(page, "message 199") {
		t.Error("the attributes crowded out the trace or its messages")
	}
}
