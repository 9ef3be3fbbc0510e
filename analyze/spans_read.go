package analyze

import (
	"context"
	"slices"

	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text/redact"
)

func readSpans(ctx context.Context, paths []string, o SpanOptions) (*judge.Spans, error) {
	columns, err := spans.ParseColumns(o.Columns)
	if err != nil {
		return nil, err
	}
	read := spans.Options{Columns: columns, Stdin: o.Stdin, Progress: o.Progress, Trace: o.Trace, Export: o.Export != ""}
	read.Secrets = ambientSecrets(o)
	read.Flat = o.Summary && len(o.SLOs)+len(o.Attributes) == 0 && o.GroupBy+o.Trace+o.Export == "" && o.Since.IsZero() && o.Until.IsZero()
	for key, values := range o.Attributes {
		for _, value := range values {
			read.Keep = append(read.Keep, spans.Attribute{Key: key, Value: value})
		}
	}
	return judge.ReadSpans(ctx, paths, read)
}

// ambientSecrets is those of this environment and its .env files. A short one would more likely be a word of the dump's own.
func ambientSecrets(o SpanOptions) *redact.Set {
	const shortest = 8
	set := new(redact.Set)
	for _, asked := range slices.Concat(o.SLOs, o.Operations) {
		set.Spare(asked)
	}
	for _, secret := range redact.Ambient().Secrets() {
		if len(secret) >= shortest {
			set.AddPassword(secret)
		}
	}
	return set
}
