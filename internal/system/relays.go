package system

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/relay"
)

// A relayed link has a relay between its ends.
type relayed struct {
	*relay.Relay
	scenario.Link
	recorded bool
	// ended is the connections that had ended when the load began.
	ended uint64
}

// used reports whether it has had a connection under load.
func (r *relayed) used() bool { return r.Accepted() > r.ended }

// startRelays puts one in each link that is recorded or delayed. It comes before any process is told an address.
func (s *System) startRelays() (err error) {
	s.Places.Relayed.Clear()
	for _, link := range s.Plan.Links {
		_, callee := s.Plan.Ends(link)
		r := &relayed{Link: link, recorded: s.Plan.Calls && s.Plan.Records(link)}
		if s.settingUp || !r.recorded && !s.Plan.Delays(callee) {
			continue
		}
		config := relay.Config{To: loopback(s.Places.Number(link.Port))}
		if r.recorded {
			config.Seen = s.Taps.Calls(link)
		}
		r.Relay, err = relay.Listen(loopback(0), config)
		if err != nil {
			return fmt.Errorf("the relay from %s to %s: %w", link.Caller, link.Member, err)
		}
		s.relays = append(s.relays, r)
		s.Places.Relayed.Store(link, scenario.LocalPort(r.Addr()))
	}
	return nil
}

func loopback(port int) string { return net.JoinHostPort(scenario.Loopback, strconv.Itoa(port)) }

// delay has each round trip to a member take its own delay, and so much more.
func (s *System) delay(m *scenario.Member, more time.Duration) {
	for _, r := range s.relays {
		if r.Member == m.Name {
			r.SetDelay(m.Delay + more)
		}
	}
}

// loadRelays comes as the load begins, so that no step is delayed. At end, it notes which links the relays can speak for.
func (s *System) loadRelays() (end func()) {
	for _, m := range s.Plan.Members() {
		s.delay(m, 0)
	}
	for _, r := range s.relays {
		r.ended = r.Accepted()
		r.ended -= min(r.ended, uint64(r.Open()))
	}
	s.noteLinks(nil)
	return func() {
		var bypassed []artifacts.Link
		for _, callee := range s.Plan.Members() {
			bypassed = append(bypassed, s.bypassing(callee)...)
		}
		s.noteLinks(bypassed)
	}
}

// noteLinks stores one for each caller and callee.
func (s *System) noteLinks(bypassed []artifacts.Link) {
	var links []artifacts.Link
	enter := func(l artifacts.Link) {
		at := slices.IndexFunc(links, func(other artifacts.Link) bool { return other.Caller == l.Caller && other.Callee == l.Callee })
		if at < 0 {
			at, links = len(links), append(links, l)
		}
		links[at].Used = links[at].Used || l.Used
		links[at].Bypassed = links[at].Bypassed || l.Bypassed
	}
	for _, r := range s.relays {
		if caller, callee := s.Plan.Ends(r.Link); r.recorded {
			enter(artifacts.Link{Caller: caller.Group, Callee: callee.Group, Used: r.used()})
		}
	}
	for _, l := range bypassed {
		if slices.ContainsFunc(links, func(other artifacts.Link) bool { return other.Callee == l.Callee }) {
			enter(l)
		}
	}
	s.Edit(func(run *artifacts.Run) { run.Links = links })
}

// bypassing is the processes that are connected to a relayed port of callee, and not through its relay.
// A delay that reaches nothing spoils the run, which would otherwise pass a test that it did not take.
func (s *System) bypassing(callee *scenario.Member) (links []artifacts.Link) {
	var published, inner []int
	used := false
	for _, r := range s.relays {
		if r.Member != callee.Name {
			continue
		}
		used = used || r.used()
		published = append(published, s.Places.Number(r.Port))
		if callee.Container != nil {
			inner = append(inner, s.published(callee)[s.Places.Number(r.Port)])
		}
	}
	if len(published) == 0 {
		return nil
	}
	for _, in := range s.instances(s.Plan.Members()) {
		direct := proc.Connected(in.Process, published)
		if r, is := in.Process.(*container.Running); is {
			direct = slices.ContainsFunc(s.instances([]*scenario.Member{callee}), func(other *instance) bool {
				to, is := other.Process.(*container.Running)
				return is && r.ConnectedTo(to, inner)
			})
		}
		if direct && in.Group != callee.Group {
			links = append(links, artifacts.Link{Caller: in.Group, Callee: callee.Group, Bypassed: true})
		}
	}
	switch {
	case !s.Plan.Delays(callee) || s.alive.Err() != nil:
	case len(links) > 0:
		s.Problem(fmt.Errorf("%s reaches %s round the relay, so its calls were not delayed; have it use ${%[2]s.addr}", links[0].Caller, callee.Name))
	case !used && callee.Name == callee.Group:
		s.Problem(fmt.Errorf("nothing connected to %s through the relay, so no call was delayed; have its callers use ${%[1]s.addr}", callee.Name))
	}
	return links
}
