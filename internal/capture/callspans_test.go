package capture

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/relay"
)

func TestACallJoinsWhatItsCallerWasDoingAndIsNeverASecondSpan(t *testing.T) {
	epoch := time.Unix(100, 0)
	at := func(ms int) time.Time { return epoch.Add(time.Duration(ms) * time.Millisecond) }
	span := func(id byte, from, to int) parent {
		return parent{traceID: [16]byte{id / 10}, spanID: [8]byte{id}, start: at(from), end: at(to)}
	}
	c := &callSpans{clients: map[string]map[string]bool{"api": {relay.Redis: true}}}
	call := func(caller, callee, protocol, name string, from, to int) {
		link := scenario.Link{Caller: caller, Port: scenario.Port{Member: callee}}
		c.add(relayedCall{link: link, Call: artifacts.Call{
			Caller: caller, Callee: callee, Protocol: protocol, Name: name, Start: at(from).Sub(epoch), End: at(to).Sub(epoch),
		}})
	}
	c.addParent(artifacts.GeneratorService, span(10, 0, 100))
	c.addParent(artifacts.GeneratorService, span(20, 200, 300))
	c.addParent("api", span(11, 5, 95))
	c.addParent("api", span(12, 10, 50))
	call("api", "cache", relay.Redis, "traced by api", 11, 12)
	call("api", "db", relay.PostgreSQL, "in the inner span", 20, 30)
	call("api", "db", relay.PostgreSQL, "in the outer span", 60, 70)
	call("api", "pricing", relay.HTTP, "in an operation", 210, 290)
	call("pricing", "db", relay.PostgreSQL, "in a call", 220, 230)
	call("api", "db", relay.PostgreSQL, "in the background", 150, 160)
	made := c.spans(epoch, &scenario.Places{})
	want := map[string][8]byte{
		"in the inner span": {12}, "in the outer span": {11}, "in an operation": {20}, "in a call": made["pricing"][0].SpanID, "in the background": {},
	}
	got := map[string][8]byte{}
	for _, s := range slices.Concat(slices.Collect(maps.Values(made))...) {
		got[s.Name] = s.ParentID
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
