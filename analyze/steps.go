package analyze

import (
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
)

// steps lists them in the order in which they first ended, which within a flow is its own.
func steps(in *judge.Run) (all []Step) {
	of := func(samples judge.Samples, name string) *Load {
		at := slices.Index(samples.Names, name)
		if at < 0 {
			return nil
		}
		l := summarise(samples.Named[at], in.Elapsed)
		l.Name = name
		return &l
	}
	for _, name := range slices.Concat(in.Parts[artifacts.Step].Names, in.Parts[artifacts.FirstMessage].Names) {
		if slices.ContainsFunc(all, func(s Step) bool { return s.Name == name }) {
			continue
		}
		whole := of(in.Parts[artifacts.Step], name)
		if whole == nil { // a stream that is an operation by itself
			whole = of(in.Samples, name)
		}
		if whole == nil {
			whole = new(summarise(in.All, in.Elapsed))
			whole.Name = name
		}
		all = append(all, Step{Load: *whole, FirstMessage: of(in.Parts[artifacts.FirstMessage], name), Gap: of(in.Parts[artifacts.Gap], name)})
	}
	return all
}
