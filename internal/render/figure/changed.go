package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// Changed says which of the changed files each side read. It is empty where the sides are no two revisions.
func Changed(c *artifacts.ChangedFiles) string {
	list := func(files []string) string { return cmp.Or(text.List(files, 5), "none") }
	switch {
	case c == nil:
		return ""
	case c.Count == 0:
		return "no file"
	case len(c.ReadByBase)+len(c.ReadByHead) == 0:
		return units.Counted(c.Count, "file") + ", of which neither side read any"
	case slices.Equal(c.ReadByBase, c.ReadByHead):
		return fmt.Sprintf("%s, of which both sides read %s", units.Counted(c.Count, "file"), list(c.ReadByHead))
	}
	return fmt.Sprintf("%s, of which the base read %s; head read %s", units.Counted(c.Count, "file"), list(c.ReadByBase), list(c.ReadByHead))
}

// ToAccept is the trailers that would let a comparison pass, one on each line. It is empty if none would.
func ToAccept(c *analyze.Comparison) string {
	var b strings.Builder
	for _, line := range c.ToAccept {
		b.WriteString("Perf-Accept: " + line + "\n")
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// HowToAccept goes above those.
const HowToAccept = "If this is deliberate, end a commit's message with these lines, or give each to --accept"
