package slolint

import (
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/slo"
)

func TestOnlyATypoWhosePassWouldBeWrongIsRefused(t *testing.T) {
	run := &artifacts.Run{Cap: artifacts.Cap{Asked: artifacts.Limits{Memory: 1 << 30}}, Scenario: artifacts.Scenario{
		Load:      artifacts.Load{Timeout: 30 * time.Second, Duration: 10 * time.Minute, Rate: 1000},
		Processes: []artifacts.Process{{Name: "w-1", Group: "w", Limits: artifacts.Limits{Memory: 64 << 20}}, {Name: "free", Uncapped: true}},
	}}
	for text, want := range map[string]struct{ refusal, warning string }{
		"p99 < 80m":                   {refusal: "did you mean 80ms?"},
		"op(a).mean ≤ 2.5 M every 5s": {refusal: "did you mean 2.5ms?"},
		"cpu_per_op <= 3m":            {refusal: "did you mean 3ms?"},
		"span(db).p95 < 20m":          {refusal: "did you mean 20ms?"},
		"recovery < 500m":             {refusal: "did you mean 500ms?"},
		"errors < 1% every 500m":      {refusal: "did you mean 500ms?"},
		"p0.99 < 80ms":                {refusal: "did you mean p99?"},
		"span(db).p(0.999) < 1s":      {refusal: "did you mean p99.9?"},
		"p0.5 < 80ms":                 {refusal: "did you mean p50?"},

		"max < 1m":                 {warning: "timeout of 30"},
		"p99 < 80min":              {warning: "timeout of 30"},
		"p99 < 80s":                {warning: "timeout of 30"},
		"p9 < 80ms":                {warning: "fastest 9"},
		"errors < 99%":             {warning: "errors <= 1"},
		"memory < 2G":              {warning: "allows only 1"},
		"process(w).memory < 100M": {warning: "allows only 64"},
		"throughput > 200/min":     {warning: "raise the floor"},
		"recovery < 15m":           {warning: "any recovery"},
		"p99 < 1s every 15m":       {warning: "one window"},

		"p99 < 80ms every 1m":        {},
		"p25 < 0.1m":                 {},
		"span(batch).max < 5m":       {},
		"span(\"a < 80m\").p50 < 1s": {},
		"memory < 512m":              {},
		"process(free).memory < 2G":  {},
		"recovery < 2m":              {},
		"throughput > 900":           {},
	} {
		o, err := slo.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		refusal := ""
		if err := Refuse(o, Of(run.Scenario.Load)); err != nil {
			refusal = err.Error()
		}
		check := func(what, got, want string) {
			if !strings.Contains(got, want) || (got == "") != (want == "") {
				t.Errorf("%s: the %s is %q, want %q", text, what, got, want)
			}
		}
		check("refusal", refusal, want.refusal)
		check("warning", Warn(o, run, 1), want.refusal+want.warning)
	}
}

func TestMinutesStandWhereThingsTakeMinutes(t *testing.T) {
	o, _ := slo.Parse("span(job).p99 < 5m")
	for bounds, refused := range map[Bounds]bool{
		{Timeout: 10 * time.Minute}: false, OfSpans(time.Minute): false, OfSpans(200 * time.Millisecond): true,
	} {
		if err := Refuse(o, bounds); (err != nil) != refused {
			t.Errorf("%+v: %v", bounds, err)
		}
	}
}
