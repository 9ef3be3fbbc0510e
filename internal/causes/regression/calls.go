package regression

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/causes"
	"github.com/perfcage/perfcage/internal/judge/calls"
	"github.com/perfcage/perfcage/internal/judge/stats"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const (
	// grew is the least factor by which a statement's time or number, or a process's CPU, has plainly grown. Two starts
	// of one program differ by less.
	grew = 1.2
	// sure is how many standard errors of a mean are more than chance.
	sure = 4
	// leastOpened is the connections an operation that tell of opening them anew, and not of a pool that fills.
	leastOpened = 0.2
	// fullPool is the share of the time for which all connections are busy in a pool that is too small.
	fullPool = 0.3

	leastReceived = 1024            // bytes: a reply that grows by less costs little to read
	longestAside  = longestName / 4 // a second name in a sentence gets less room
)

// statements visits each of head's that the base's relays could have seen too, in a fixed order.
func (c *comparison) statements(visit func(s calls.Statement, base, head calls.Timed)) {
	base, head := c.sides[0].times, c.sides[1].times
	if head == nil {
		return
	}
	base = cmp.Or(base, &calls.Times{Run: &artifacts.Run{}})
	for _, s := range slices.SortedFunc(maps.Keys(head.Statements), func(a, b calls.Statement) int {
		return cmp.Or(cmp.Compare(a.Callee, b.Callee), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Caller, b.Caller))
	}) {
		if !slices.ContainsFunc(base.Run.Links, func(l artifacts.Link) bool { return l.Callee == s.Callee && l.Bypassed }) {
			visit(s, base.Statements[s], head.Statements[s])
		}
	}
}

// calls finds the statements that take longer or are made more often, and the connections that are opened.
func (c *comparison) calls() (found []*finding) {
	c.statements(func(s calls.Statement, base, head calls.Timed) {
		replaced := ""
		if base.Calls == 0 && !s.Connect {
			replaced, base = c.replaced(s, head)
		}
		f := &finding{caller: s.Caller, protocol: s.Protocol, base: base.PerOp * base.Mean, head: head.PerOp * head.Mean}
		f.Service, f.Name = s.Callee, s.Name
		more, longer := (head.PerOp-base.PerOp)*cmp.Or(base.Mean, head.Mean), (head.Mean-base.Mean)*head.PerOp
		slower := base.Calls > 0 && head.Mean > grew*base.Mean &&
			(head.Median > grew*base.Median || head.Mean-base.Mean > sure*math.Hypot(base.Deviation, head.Deviation))
		name := text.Clip(s.Name, longestName)
		switch {
		case s.Connect && head.PerOp > max(2*base.PerOp, base.PerOp+leastOpened):
			f.Kind = causes.Connections
			f.Text = fmt.Sprintf("%s opens %s to %s for each operation, up from %s; each takes %s",
				s.Caller, counted(head.PerOp, "connection", "connections"), s.Callee, number(base.PerOp), duration(head.Mean))
		case s.Connect:
			return
		case head.PerOp > grew*base.PerOp && (more > longer || !slower):
			f.Kind = causes.MoreCalls
			f.Text = fmt.Sprintf("%s sends %s to %s %s an operation, up from %s, at %s a call%s",
				s.Caller, name, s.Callee, counted(head.PerOp, "time", "times"), number(base.PerOp), duration(head.Mean), c.madeBy(s, head))
		case slower:
			f.Kind, f.bulky = causes.Slower, head.Received > 2*base.Received+leastReceived
			f.queue = c.likeTheRest(s, head.Mean/base.Mean)
			f.Text = fmt.Sprintf("%s takes %s a call in %s, up from %s%s", name, duration(head.Mean), s.Callee, duration(base.Mean), replaced)
			if f.bulky {
				f.Text += fmt.Sprintf(", and returns %s, up from %s", units.Size(int64(head.Received)), units.Size(int64(base.Received)))
			}
			f.Text += c.madeBy(s, head)
		default:
			return
		}
		found = append(found, f)
	})
	return found
}

// likeTheRest reports whether a process's other statements have become about as much slower as one has, with no more
// CPU. They are then all waiting their turn, as behind a burst or on a busy host.
func (c *comparison) likeTheRest(one calls.Statement, factor float64) bool {
	var others []float64
	c.statements(func(s calls.Statement, base, head calls.Timed) {
		if s != one && s.Callee == one.Callee && !s.Connect && base.Calls > 0 {
			others = append(others, head.Mean/base.Mean)
		}
	})
	usual := stats.Median(others)
	return usual > grew && factor < 2*usual && c.sides[1].processes[one.Callee].cpu < grew*c.sides[0].processes[one.Callee].cpu
}

// replaced is the statement that a new one seems to stand for: one of the same link that is gone, and was made about as often.
func (c *comparison) replaced(s calls.Statement, head calls.Timed) (words string, base calls.Timed) {
	if c.sides[0].times == nil {
		return "", base
	}
	var name string
	for old, timed := range c.sides[0].times.Statements {
		gone := old.Caller == s.Caller && old.Callee == s.Callee && !old.Connect && c.sides[1].times.Statements[old].Calls == 0
		if gone && head.PerOp < grew*timed.PerOp && timed.PerOp < grew*head.PerOp && cmp.Or(cmp.Compare(timed.Mean, base.Mean), cmp.Compare(old.Name, name)) > 0 {
			name, base = old.Name, timed
		}
	}
	if name == "" {
		return "", base
	}
	return " for " + text.Clip(name, longestAside), base
}

// madeBy names the requests that make a statement.
func (c *comparison) madeBy(s calls.Statement, head calls.Timed) string {
	var names []string
	if c.Head.Counts != nil {
		names = c.Head.Counts.Requesters(s)
	}
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(head.Requests)), func(name string) bool { return name == "" })
		slices.SortStableFunc(names, func(a, b string) int { return head.Requests[b] - head.Requests[a] })
	}
	if len(names) == 0 {
		return ""
	}
	return "; it is made by " + text.List(names, mostCauses)
}

// pools finds the links on which operations wait for one of fewer connections than the base had.
func (c *comparison) pools() (found []*finding) {
	base, head := c.sides[0].times, c.sides[1].times
	if base == nil || head == nil {
		return nil
	}
	for _, link := range slices.SortedFunc(maps.Keys(head.Pools), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		before, now := base.Pools[link], head.Pools[link]
		if now.Connections >= before.Connections || now.Busy < fullPool || now.Waiting <= before.Waiting {
			continue
		}
		f := &finding{caller: link[0], queue: true, base: before.Waiting, head: now.Waiting}
		f.Kind, f.Service = causes.Connections, link[1]
		busy := "its one connection to " + link[1] + " is"
		if now.Connections > 1 {
			busy = fmt.Sprintf("all %d of its connections to %s are", now.Connections, link[1])
		}
		f.Text = fmt.Sprintf("requests wait %s in %s while %s busy, %s of the time; the base used %d, so a smaller pool or a lock holds the calls back%s",
			duration(now.Waiting), link[0], busy, units.Percent(now.Busy), before.Connections, c.slowedMost())
		found = append(found, f)
	}
	return found
}

// failures explains errors by the calls that began to fail.
func (c *comparison) failures() (found []*causes.Finding) {
	c.statements(func(s calls.Statement, base, head calls.Timed) {
		const fewest = 3 // failures
		if len(c.BySpans) == 0 && head.Failed > 2*base.Failed && head.Failed*float64(head.Calls) >= fewest {
			found = append(found, causes.Measured(causes.Cause{
				Kind: causes.Errors, Service: s.Callee, Name: s.Name,
				Text: fmt.Sprintf("%s fails in %s, in %s of its calls, up from %s%s",
					text.Clip(s.Name, longestName), s.Callee, units.Percent(head.Failed), units.Percent(base.Failed), c.madeBy(s, head)),
			}, min(1, (head.Failed-base.Failed)*head.PerOp)))
		}
	})
	return found
}
