package causes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/spans"
)

// An rpc is a server span and the client span round it. Times are typical, in milliseconds, and calls are made in turn.
type rpc struct {
	op           string
	own, wire    float64
	calls        []rpc
	fails, isOff bool // if it is off, there is only the client span
}

func to(op string, own float64, calls ...rpc) rpc {
	return rpc{op: op, own: own, wire: 0.6, calls: calls}
}

func (c rpc) failing(is bool) rpc { c.fails = is; return c }
func (c rpc) off(is bool) rpc     { c.fails, c.isOff = is, is; return c }
func (c rpc) after(wire float64) rpc {
	c.wire += wire
	return c
}

// draw gives every client span one name, as many libraries do.
func (c rpc) draw(k *sketch, r *rand.Rand, clients bool, parent uint64, start float64) (end float64, failed bool) {
	vary := func(x float64) float64 { return x * math.Exp(0.15*r.NormFloat64()) }
	finish := func(id uint64, from, end float64) {
		k.spans[id-1].Dur, k.spans[id-1].Failed = int64((end-from)*ms), failed
	}
	way, client := vary(c.wire)/2, parent
	if parent > 0 && clients {
		client = k.span(parent, k.spans[parent-1].Service+" GET", start, start)
	}
	end, failed = start+way, c.fails
	if !c.isOff {
		server := k.span(client, c.op, end, end)
		end += vary(c.own)
		for _, callee := range c.calls {
			if !failed {
				end, failed = callee.draw(k, r, clients, server, end)
			}
		}
		finish(server, start+way, end)
	}
	if client != parent {
		finish(client, start, end+way)
	}
	return end + way, failed
}

// A system gives request n. broken is 1 while the fault lasts, and otherwise 0.
type system func(n int, broken float64) rpc

func (s system) traces(n int, clients bool, broken func(n int) bool) *spans.Store {
	r := rand.New(rand.NewPCG(uint64(n), uint64(count(broken(n-1)))))
	return store(n, func(k *sketch) {
		s(k.n, float64(count(broken(k.n)))).draw(k, r, clients, 0, 1000*float64(k.n))
	})
}

func never(int) bool  { return false }
func always(int) bool { return true }

func diagnose(base, head *spans.Store) Diagnosis {
	return Diagnose(Input{Base: base, Head: head, All: head, Clock: func(int64) string { return "then" }})
}

func TestTheFirstCauseIsTheServiceAtFault(t *testing.T) {
	for _, c := range []struct {
		name, first, says string
		base              int
		noClients         bool
		system            system
	}{
		{name: "a slow-down, before a few errors elsewhere", first: "slower ledger",
			system: func(n int, broken float64) rpc {
				if n%4 == 0 {
					return to("web /profile", 5, to("avatars get", 10).failing(broken > 0 && n%60 == 0))
				}
				return to("web /pay", 5, to("ledger post", 20+380*broken))
			}},
		{name: "a slow-down, before a job that ended", first: "slower ledger",
			system: func(n int, broken float64) rpc {
				if n%10 == 0 && broken == 0 {
					return to("sweeper sweep", 30)
				}
				return to("web /pay", 5, to("ledger post", 20+380*broken))
			}},
		{name: "a slow-down, before a mix that adds more", first: "slower rates",
			system: func(n int, broken float64) rpc {
				if n%20 < 1+2*int(broken) {
					return to("web /export", 5, to("archive get", 2000))
				}
				return to("web /quote", 5, to("rates get", 4+116*broken))
			}},
		{name: "the descendant that holds the time", first: "slower ledger",
			system: func(_ int, broken float64) rpc {
				return to("web /", 1+11*broken, to("cart get", 10, to("ledger get", 200+600*broken)))
			}},
		{name: "not a caller that was renamed", first: "slower ledger", system: func(_ int, broken float64) rpc {
			return to("web /", 5, to(fmt.Sprint("cart v", broken), 10, to("ledger get", 5+300*broken)))
		}},
		{name: "the service between two links that gained alike", first: "link rates",
			system: func(_ int, broken float64) rpc {
				zones := to("zones get", 2).after(30 * broken)
				return to("web /", 5, to("cart get", 10), to("rates get", 5, zones, zones, zones).after(100+30*broken))
			}},
		{name: "both ends of a link that moved alone", first: "link rates", says: "between cart and rates",
			system: func(_ int, broken float64) rpc {
				return to("web /", 5, to("rates get", 5), to("cart get", 10, to("rates get", 5).after(50*broken)))
			}},
		{name: "lost packets, which stall a few calls on each link", first: "link cart",
			system: func(n int, broken float64) rpc {
				lost := func(every int) float64 { return 200 * broken * float64(count(n%every == 0)) }
				return to("web /", 5, to("rates get", 5), to("cart get", 10, to("stock get", 5).after(lost(11))).after(lost(13)))
			}},
		{name: "a dead callee among calls of one name", first: "errors rates", says: "no answer from rates",
			system: func(_ int, broken float64) rpc {
				return to("web /", 5, to("cart get", 10), to("rates get", 10).off(broken > 0).after(300*broken))
			}},
		{name: "a dead callee with no client spans", first: "link rates", noClients: true,
			system: func(_ int, broken float64) rpc {
				return to("web /", 5, to("cart get", 10), to("rates get", 10).off(broken > 0).after(300*broken), to("ads get", 3))
			}},
		{name: "errors, against a small base", first: "errors rates", base: 15,
			system: func(n int, broken float64) rpc {
				return to("web /", 5, to("rates get", 10).failing(broken > 0 && n%2 == 0))
			}},
		{name: "a rare call, against a small base", first: "slower rates", base: 20,
			system: func(n int, broken float64) rpc {
				if n%10 == 0 {
					return to("web /quote", 5, to("rates get", 5+200*broken))
				}
				return to("web /", 5, to("cart get", 10))
			}},
		{name: "errors that rose by less than double", first: "errors rates",
			system: func(n int, broken float64) rpc {
				return to("web /", 5, to("rates get", 10).failing(n%20 < 5+4*int(broken)))
			}},
		{name: "many errors, and not a few under them", first: "errors cart",
			system: func(n int, broken float64) rpc {
				stock := to("stock get", 5).failing(broken > 0 && n%10 == 1)
				return to("web /", 5, to("cart get", 10, stock).failing(broken > 0 && n%2 == 0))
			}},
		{name: "a slow-down, and not the errors in its caller", first: "slower stock",
			system: func(n int, broken float64) rpc {
				return to("web /", 5, to("cart get", 10, to("stock get", 5+20*broken)).failing(broken > 0 && n%2 == 0))
			}},
		{name: "what began, and not a link that was always far", first: "slower stock",
			system: func(_ int, broken float64) rpc {
				return to("web /", 5, to("ads get", 3).after(300), to("rates get", 5), to("users get", 5), to("stock get", 5+30*broken))
			}},
		{name: "none for more of a route that always fails", system: func(n int, broken float64) rpc {
			if n%20 < 1+5*int(broken) {
				return to("web /coupon", 5, to("vouchers get", 10).failing(true))
			}
			return to("web /", 5, to("cart get", 10))
		}},
		{name: "none for a few more calls on a rare route", system: func(n int, broken float64) rpc {
			if n%25 == 0 {
				return to("web /all", 5, slices.Repeat([]rpc{to("stock get", 10)}, 2+2*int(broken))...)
			}
			return to("web /", 5, to("cart get", 10))
		}},
		{name: "none for a service that nobody asks for any more", system: func(n int, broken float64) rpc {
			if n%10 == 0 && broken == 0 {
				return to("web /gift", 5, to("gifts get", 10))
			}
			return to("web /", 5, to("cart get", 10))
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			const n = 600
			base := c.system.traces(n-1, !c.noClients, never)
			if c.base > 0 {
				base = c.system.traces(c.base, !c.noClients, never)
			}
			if d := diagnose(base, c.system.traces(n, !c.noClients, never)); len(d.Causes) > 0 {
				t.Errorf("with no fault: %v", d.Causes)
			}
			d := diagnose(base, c.system.traces(n, !c.noClients, always))
			got := summary(d.Causes)
			if !strings.HasPrefix(got, c.first) || c.first == "" && got != "" || got != "" && !strings.Contains(d.Causes[0].Text, c.says) ||
				strings.Contains(got, MoreCalls) {
				t.Errorf("want %q: %v", c.first, d.Causes)
			}
			if c.first == "" || c.base > 0 {
				return
			}
			d = diagnose(nil, c.system.traces(2*n, !c.noClients, func(i int) bool { return i >= n }))
			if len(d.Causes) == 0 || d.Causes[0].Service != strings.Fields(c.first)[1] {
				t.Errorf("in one file, want %q: %v", c.first, d.Causes)
			}
		})
	}
}

func TestWithNoBaseALinkIsSetAgainstTheOthers(t *testing.T) {
	s := system(func(_ int, broken float64) rpc {
		return to("web /", 5, to("ads get", 3), to("rates get", 5), to("users get", 5),
			to("cart get", 10, to("stock get", 5).after(100*broken)).after(100*broken))
	})
	if d := diagnose(nil, s.traces(200, true, always)); !strings.HasPrefix(summary(d.Causes), "link cart") {
		t.Error(d.Causes)
	}
	if d := diagnose(nil, s.traces(200, true, never)); strings.Contains(summary(d.Causes), Link) {
		t.Error(d.Causes)
	}
}

func TestOneFailedTraceGetsThePlaceWhereItsFailureBegan(t *testing.T) {
	s := system(func(int, float64) rpc { return to("web /", 5, to("cart get", 10, to("stock get", 5).failing(true))) })
	if d := diagnose(nil, s.traces(1, true, always)); summary(d.Causes) != "errors stock get 100%" {
		t.Error(d.Causes)
	}
}

func TestExamplesShowTheirCause(t *testing.T) {
	s := system(func(n int, broken float64) rpc {
		struck := func(rest int) float64 { return broken * float64(count(n%5 == rest)) }
		return to("web /", 5+900*float64(count(n%5 == 0)), to("cart get", 5).after(300*struck(1)), to("rates get", 5+300*struck(2)),
			to("ads get", 5).failing(struck(3) > 0))
	})
	head := s.traces(500, true, always)
	d := diagnose(s.traces(500, true, never), head)
	for _, c := range d.Causes {
		for _, id := range c.Examples {
			if n, _ := head.FindTrace(id); n%5 != map[string]int{"cart": 1, "rates": 2, "ads": 3}[c.Service] {
				t.Errorf("request %d does not show %s", n, c.Text)
			}
		}
	}
	if len(d.Causes) != 3 || len(d.Causes[0].Examples) != 3 {
		t.Error(d.Causes)
	}
}

func TestWhatFellIsNotSaidToBeUp(t *testing.T) {
	for _, kind := range []string{Slower, Link, MoreCalls} {
		c := cost{kind: kind, added: ms, own: [2]float64{9 * ms, 2 * ms}, calls: [2]float64{3, 1}, most: &site{stratum: &stratum{}}}
		if text := c.describe(changeWords); strings.Contains(text, "up from") {
			t.Error(text)
		}
	}
}
