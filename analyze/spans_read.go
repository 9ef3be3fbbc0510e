package analyze

import (
	"context"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
)

func readSpans(ctx context.Context, paths []string, o SpanOptions) (*judge.Spans, error) {
	columns, err := spans.ParseColumns(o.Columns)
	if err != nil {
		return nil, err
	}
	read := spans.Options{Columns: columns, Stdin: o.Stdin, Progress: o.Progress, Trace: o.Trace, Export: o.Export != ""}
	read.Flat = o.Summary && len(o.SLOs)+len(o.Attributes) == 0 && o.GroupBy+o.Trace+o.Export == "" && o.Since.IsZero() && o.Until.IsZero()
	for key, values := range o.Attributes {
		for _, value := range values {
			read.Keep = append(read.Keep, spans.Attribute{Key: key, Value: value})
		}
	}
	return judge.ReadSpans(ctx, paths, read)
}
