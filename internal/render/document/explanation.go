package document

import (
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/causes"
)

// An Explanation is the causes of one thing.
type Explanation struct {
	Heading string
	Causes  []analyze.Cause
	Markers []analyze.Marker
	Shift   *analyze.Shift
	Hints   []string
	// Due says that the reader expects a cause, and is to be told if there is none.
	Due bool
}

// NoCause is what a reader is then told.
const NoCause = "No clear cause."

// Sentences is the causes and then the markers, each of those after a prefix.
func Sentences(found []analyze.Cause, markers []analyze.Marker, prefix string) (all []string) {
	for _, c := range found {
		all = append(all, c.Text)
	}
	for _, m := range markers {
		all = append(all, prefix+m.Text)
	}
	return all
}

// ShareOf says what a cause's Share is a share of. It is empty for a cause that has none to show.
func ShareOf(c analyze.Cause) string {
	switch {
	case c.Kind == causes.Errors:
		return "of failing requests"
	case c.Kind == causes.Retries, c.Kind == causes.Silent:
		return "of all requests"
	case c.AddedNs > 0 && c.Share > 0:
		return "of the added time"
	}
	return ""
}

// heading is the usual one, unless the first cause is not about time, or began within the input.
func heading(usual string, found []analyze.Cause) string {
	troubles := []string{causes.Errors, causes.Retries, causes.Silent, causes.OOM}
	if len(found) > 0 && (found[0].SinceUnixNs != 0 || slices.Contains(troubles, found[0].Kind)) {
		return "What went wrong"
	}
	return usual
}
