package regression

import (
	"fmt"
	"slices"

	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/text/units"
)

// growth explains the gate on it, by the processes that gained most in the soak round.
func (c *comparison) growth() []*causes.Finding {
	if len(c.Head.Timed) == 0 {
		return nil
	}
	var found []causes.Cause
	var sum float64
	c.processes(func(name string, _, _ usage) {
		base, head, added := c.Soak.Keeps(name, c.Head.Timed[0])
		if added < leastMemory || head <= base {
			return
		}
		cause := causes.Cause{Kind: causes.Memory, Service: name, Share: added}
		cause.Text = fmt.Sprintf(
			"%s keeps %s for each operation, up from %s",
			name,
			units.Size(int64(head)),
			units.Size(int64(base)),
		)
		found, sum = append(found, c.withTaker(cause, added)), sum+added
	})
	for i := range found {
		found[i].Share /= sum
	}
	return causes.Shares(slices.DeleteFunc(found, func(cause causes.Cause) bool { return cause.Share < accounts })...)
}
