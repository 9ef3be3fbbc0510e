package figure

import (
	"cmp"
	"fmt"
	"slices"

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
