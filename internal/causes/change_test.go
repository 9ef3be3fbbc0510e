package causes

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

// A drawer draws a request of the base, or of the head. noise is about 1.
type drawer func(k *sketch, head float64, noise func() float64)

func changed(base, head []*Request) Explanation { return change(base, head).ranked(leastWeight) }

func compared(draw drawer) Explanation {
	side := func(head float64) []*Request {
		r := rand.New(rand.NewPCG(uint64(head), 1))
		return requests(400, func(k *sketch) { draw(k, head, func() float64 { return math.Exp(0.15 * r.NormFloat64()) }) })
	}
	return changed(side(0), side(1))
}

// calls draws web calling a, b and c, and a calling c, through client spans of one name and no kind.
func calls(delay func(from, to string) float64, skew float64) drawer {
	return func(k *sketch, head float64, noise func() float64) {
		var serve func(parent uint64, service string, start, clock float64, callees ...string) float64
		serve = func(parent uint64, service string, start, clock float64, callees ...string) float64 {
			id, now := k.span(parent, service+" serve", start+clock, 0), start+noise()
			for _, callee := range callees {
				client, way := k.span(id, service+" HTTP GET", now+clock, 0), (1+head*delay(service, callee))*noise()
				end := way/2 + serve(client, callee, now+way/2, head*skew*float64(callee[0]-'b'), map[string][]string{"a": {"c"}}[callee]...)
				k.spans[client-1].Dur, now = int64((end-now)*ms), end
			}
			k.spans[id-1].Dur = int64((now - start) * ms)
			return now
		}
		serve(0, "web", 0, 0, "a", "b", "c")
	}
}

func TestChangeNamesWhatBroke(t *testing.T) {
	delayed := func(is func(from, to string) bool) func(from, to string) float64 {
		return func(from, to string) float64 { return 20 * float64(count(is(from, to))) }
	}
	for name, c := range map[string]struct {
		draw        drawer
		first, says string
		causes      int
	}{
		"delay on the way to a service, which is one cause": {calls(delayed(func(_, to string) bool { return to == "c" }), 0), "link c serve", "the link into c", 1},
		"the same under skew":                               {calls(delayed(func(_, to string) bool { return to == "c" }), 30), "link c serve", "100% of", 1},
		"a starved caller":                                  {calls(delayed(func(from, _ string) bool { return from == "web" }), 0), "link web HTTP GET to", "the link out of web", 1},
		"both ways of a service in the middle":              {calls(delayed(func(from, to string) bool { return from == "a" || to == "a" }), 0), "link a", "with 1 more", 1},
		"skew alone":                                        {calls(delayed(func(_, _ string) bool { return false }), 30), "", "", 0},
		"a rare call, though whole requests did not move": {func(k *sketch, head float64, noise func() float64) {
			render := 90 * math.Pow(noise(), 6)
			end := render + k.extra((10+190*head)*noise())
			root := k.span(0, "shop request", 0, end)
			k.span(root, "shop render", 0, render)
			if k.slow {
				k.span(root, "shop charge", render, end)
			}
		}, "slower shop charge", "100% of", 1},
		"not the filter that covers the call": {func(k *sketch, head float64, noise func() float64) {
			d := (50 + 500*head) * noise()
			root := k.span(0, "gateway /*", 0, d+5)
			k.span(root, "gateway filter", 1, d+4.7)
			k.span(k.span(root, "gateway HTTP POST", 2, d+4.9), "backend work", 3, d+3)
		}, "slower backend work", "100% of", 1},
		"not hidden by background work": {func(k *sketch, head float64, noise func() float64) {
			d := (5 + 20*head) * noise()
			root := k.span(0, "api get", 0, d+1)
			k.span(root, "db load", 0, d)
			k.span(root, "audit write", d-1, d+100)
		}, "slower db load", "100% of", 1},
		"one query among many of one name": {func(k *sketch, head float64, noise func() float64) {
			a, b := 9*noise(), (1+4*head)*noise()
			root := k.span(0, fmt.Sprint("api GET /users/", k.n), 0, a+b+1)
			k.span(root, "api pg.query", 0, a, fmt.Sprint("db.statement=SELECT * FROM users WHERE id=", k.n))
			k.span(root, "api pg.query", a, a+b, fmt.Sprint("db.statement=SELECT * FROM orders WHERE id=", k.n))
		}, "slower api pg.query SELECT * FROM orders WHERE id=?", "FROM orders", 1},
		"a query repeated in few requests": {func(k *sketch, head float64, noise func() float64) {
			n := k.extra(1 + 19*head)
			root := k.span(0, "api get", 0, n+noise())
			for at := 0.0; at < n; at++ {
				k.span(root, "api pg.query", at, at+1, "db.statement=SELECT 1 FROM items")
			}
		}, "more-calls api pg.query", "FROM items (80 in 100 requests, up from 4)", 1},
		"what changed most for its size, and then where most time went": {func(k *sketch, head float64, noise func() float64) {
			a, b := (100+150*head)*noise(), (1+29*head)*noise()
			root := k.span(0, "api get", 0, a+b+1)
			k.span(root, "search rank", 0, a)
			k.span(root, "cache get", a, a+b)
		}, "slower cache get", "16% of", 2},
		"delay on the way to a service, with no client spans": {func(k *sketch, head float64, noise func() float64) {
			a, b := (2+20*head)*noise(), (2+20*head)*noise()
			root := k.span(0, "web get", 0, a+b+3)
			k.span(k.span(root, "cart get", 0, a+1), "user get", a/2, a/2+1)
			k.span(k.span(root, "order get", a+1, a+b+2), "user get", a+1+b/2, a+2+b/2)
		}, "link user get", "the link into user", 1},
		"a rare route among very many": {func(k *sketch, head float64, noise func() float64) {
			route, call, d := fmt.Sprint("web /", string(rune('a'+k.n%26)), string(rune('a'+k.n%54/26))), "db load", 7*noise()
			if k.n%100 == 0 {
				route, call, d = "web /pay", "pay charge", d*(1+80*head)
			}
			k.span(k.span(0, route, 0, d+1), call, 0, d)
		}, "slower pay charge", "100% of", 1},
		"no cause that only says that the root is slow": {func(k *sketch, head float64, noise func() float64) {
			k.span(0, "api get", 0, (10+20*head)*noise())
		}, "", "", 0},
	} {
		e := compared(c.draw)
		if len(e.Causes) != c.causes || c.causes > 0 && (!strings.HasPrefix(summary(e.Causes), c.first) || !strings.Contains(e.Causes[0].Text, c.says)) {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestMarkersLeaveOutWhatEachStartHasOfItsOwn(t *testing.T) {
	e := compared(func(k *sketch, head float64, noise func() float64) {
		d, n := (5+5*head)*noise(), 41000+int(head)
		k.span(k.span(0, "api get", 0, d+1), "db load", 0, d, fmt.Sprint("http.host=127.0.0.1:", n), fmt.Sprint("net.peer.port=", n), fmt.Sprint("process.parent_pid=", n),
			fmt.Sprint("process.command=server -n ", n), fmt.Sprint("data=/tmp/x", n), fmt.Sprint("service.version=", head))
	})
	if len(e.Markers) != 1 || e.Markers[0].Key != "service.version" {
		t.Errorf("got %+v", e.Markers)
	}
}
