package study

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
)

// alikePlans is the two plans as they are run, or an error if they would not be measured alike.
func (c compareRequest) alikePlans() ([2]*scenario.Plan, error) {
	base, head := c.Plans[0], *c.Plans[1]
	if c.HeadsLoad {
		base = base.WithLoadOf(c.Plans[1])
	}
	if err := cmp.Or(base.OneOfAKind(), head.OneOfAKind()); err != nil {
		return c.Plans, err
	}
	unlike := base.Record().Unlike(head.Record())
	if !slices.EqualFunc(base.Faults, head.Faults, func(a, b scenario.PlannedFault) bool { return a.Fault == b.Fault }) {
		unlike = append(unlike, "their faults")
	}
	if len(unlike) > 0 {
		return c.Plans, fmt.Errorf("base and head must be measured alike, but differ in %s", strings.Join(unlike, "; "))
	}
	// Two versions of an API may need different bodies for the same work, so this is no refusal.
	if !base.SendsBodiesOf(&head) {
		head.Warnings = append(slices.Clone(head.Warnings), "base and head are sent different bodies, so a change may be the load's and not the system's")
	}
	return [2]*scenario.Plan{base, &head}, nil
}
