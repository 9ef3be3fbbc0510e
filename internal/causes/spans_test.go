package causes

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/spans"
)

const (
	ms    = 1e6
	epoch = 1_800_000_000e9
)

// A sketch collects the spans of one request. Its times are milliseconds from the request's start.
type sketch struct {
	n     int
	slow  bool // one request in 25
	spans []spans.Span
}

// span adds "service name" under the parent, which is 0 for the root, and returns its id.
func (k *sketch) span(parent uint64, op string, from, to float64, attrs ...string) uint64 {
	service, name, _ := strings.Cut(op, " ")
	s := spans.Span{
		Trace: uint64(k.n + 1), ID: uint64(len(k.spans) + 1), Parent: parent, Service: service, Name: name,
		Start: epoch + int64(k.n)*10*ms + int64(from*ms), Dur: int64(to*ms) - int64(from*ms), Attrs: map[string]string{},
	}
	for _, attr := range attrs {
		key, value, _ := strings.Cut(attr, "=")
		s.Attrs[key] = value
	}
	k.spans = append(k.spans, s)
	return s.ID
}

// extra is x in a slow request, and otherwise nothing.
func (k *sketch) extra(x float64) float64 { return x * float64(count(k.slow)) }

func store(n int, draw func(*sketch)) *spans.Store {
	var all []spans.Span
	for i := range n {
		k := &sketch{n: i, slow: i%25 == 7}
		draw(k)
		all = append(all, k.spans...)
	}
	return spans.Build(all)
}

func requests(n int, draw func(*sketch)) []*Request { return Requests(store(n, draw), MaxRequests) }

func summary(found []Cause) string {
	var parts []string
	for _, c := range found {
		parts = append(parts, fmt.Sprintf("%s %s %s %.0f%%", c.Kind, c.Service, c.Name, 100*c.Share))
	}
	return strings.Join(parts, ", ")
}

func TestTailNamesWhatAddedTheTime(t *testing.T) {
	for _, c := range []struct {
		name, want string
		draw       func(*sketch)
	}{
		{"all alike: no cause", "", func(k *sketch) { k.span(0, "api get", 0, 10+float64(k.n%3)/10) }},
		{"not the longest span", "slower db b 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 52+k.extra(20))
			k.span(root, "db a", 0, 50)
			k.span(root, "db b", 50, 52+k.extra(20))
		}},
		{"not a slow span beside a longer one", "slower db c 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 62+k.extra(20))
			k.span(root, "db long", 0, 60)
			k.span(root, "db beside", 0, 5+k.extra(40))
			k.span(root, "db c", 60, 62+k.extra(20))
		}},
		{"a span that overtakes its sibling adds only what it runs beyond it", "slower db c 80%, slower db b2 20%", func(k *sketch) {
			root := k.span(0, "api get", 0, 42+k.extra(25))
			k.span(root, "db a", 0, 40)
			b := k.span(root, "db b", 0, 20+k.extra(25))
			k.span(b, "db b1", 0, 19)
			k.span(b, "db b2", 19, 20+k.extra(25))
			k.span(root, "db c", 40+k.extra(5), 42+k.extra(25))
		}},
		{"time that no child covers is the parent's", "slower api get 100%", func(k *sketch) {
			k.span(k.span(0, "api get", 0, 10+k.extra(30)), "db a", 1+k.extra(30), 9+k.extra(30))
		}},
		{"N+1 is the repeated call's, not its children's", "more-calls api fetch 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 10+k.extra(40))
			for at := 0.0; at <= k.extra(40); at += 4 {
				k.span(k.span(root, "api fetch", at, at+4), "db select", at+0.1, at+3.9)
			}
		}},
		{"a gap between a client and its server is the link's", "link api get 100%", func(k *sketch) {
			k.span(k.span(0, "web call", 0, 10+k.extra(30)), "api get", 1+k.extra(30), 9+k.extra(30))
			k.spans[0].Kind, k.spans[1].Kind = spans.Client, spans.Server
		}},
		{"work that outlives its submission, not the wait", "slower worker run 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 12+k.extra(50))
			k.span(k.span(root, "api submit", 0, 1), "worker run", 1, 11+k.extra(50))
			k.span(root, "api fetch", 1, 12+k.extra(50))
		}},
		{"work in the shadow of a wait", "slower worker run 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 12+k.extra(50))
			k.span(root, "api fetch", 0, 12+k.extra(50))
			k.span(root, "worker run", 1, 10.5+k.extra(50))
		}},
		{"work that is polled for, not the polls", "slower worker run 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 16+k.extra(50))
			k.span(k.span(root, "api submit", 0, 1), "worker run", 1, 12+k.extra(50))
			for at := 5.0; at <= 15+k.extra(50); at += 5 {
				k.span(root, "api fetch", at, at+1)
			}
		}},
		{"work that waited to begin", "queueing worker run 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 12+k.extra(50))
			k.span(k.span(root, "api publish", 0, 1), "worker run", 2+k.extra(50), 11+k.extra(50))
			k.spans[1].Kind, k.spans[2].Kind = spans.Producer, spans.Consumer
			k.span(root, "api wait", 1, 12+k.extra(50))
		}},
		{"the wait itself, when the work was done long before", "slower api wait 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 12+k.extra(50))
			k.span(k.span(root, "api submit", 0, 1), "worker run", 1, 11)
			k.span(root, "api wait", 1, 12+k.extra(50))
		}},
		{"not background work that only slow requests outlast", "slower db a 100%", func(k *sketch) {
			root := k.span(0, "api get", 0, 12+k.extra(50))
			k.span(k.span(root, "api log", 0, 1), "audit write", 1, 30+k.extra(30))
			k.span(root, "db a", 1, 12+k.extra(50))
		}},
		{"a quick entry point's fault, beside one that is always slow", "slower api quick 100%", func(k *sketch) {
			if k.n%2 == 0 {
				k.span(0, "api report", 0, 200+float64(k.n*37%200))
			} else {
				k.span(0, "api quick", 0, 5+k.extra(40))
			}
		}},
		{"the slowest requests are just other requests", "mix api report 100%", func(k *sketch) {
			k.span(0, []string{"api quick", "api report"}[count(k.slow)], 0, 5+k.extra(200)+float64(k.n%7)/10)
		}},
		{"roots named after ids are one entry point", "slower db a 100%", func(k *sketch) {
			k.span(k.span(0, fmt.Sprint("api /user/", k.n), 0, 10+k.extra(30)), "db a", 1, 9+k.extra(30))
		}},
	} {
		if e := Tail(requests(500, c.draw)); summary(e.Causes) != c.want || e.Markers != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, summary(e.Causes), e.Markers, c.want)
		}
	}
}

func TestMarkersNameTheHostAndNeitherIDsNorBystanders(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	e := Tail(requests(1000, func(k *sketch) {
		host := r.IntN(6)
		end := 10 + r.Float64() + 40*float64(count(host == 2))
		root := k.span(0, "api get", 0, end, fmt.Sprint("request.id=", k.n), fmt.Sprint("user=", r.IntN(100)))
		k.span(root, "worker io.read", 1, end, fmt.Sprint("host.name=worker-", host), fmt.Sprint("zone=", host/3), "db.system=etcd")
	}))
	if len(e.Markers) != 1 || e.Markers[0].Value != "worker-2" || e.Markers[0].Slow != e.Markers[0].SlowTotal || e.Markers[0].Other != 0 {
		t.Fatalf("markers %+v", e.Markers)
	}
	if c := e.Causes[0]; !strings.HasPrefix(c.Text, "100% of the extra time in slow requests is worker io.read") ||
		!strings.HasSuffix(c.Text, ", nearly all on worker-2") || len(c.Examples) != 3 {
		t.Errorf("cause %+v", c)
	}
}

func TestAServersPortIsAMarkerAndAClientsIsNot(t *testing.T) {
	for kind, want := range map[spans.Kind]int{spans.Client: 1, spans.Server: 0} {
		e := Tail(requests(1000, func(k *sketch) {
			k.span(0, "api get", 0, 10+k.extra(40), fmt.Sprint("network.peer.port=", 5000+count(k.slow)))
			k.spans[0].Kind = kind
		}))
		if len(e.Markers) != want {
			t.Errorf("kind %v: %+v", kind, e.Markers)
		}
	}
}

func TestManyCallsDoNotMakeEveryHostAMarker(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	e := Tail(requests(1000, func(k *sketch) {
		root := k.span(0, "api get", 0, 2+k.extra(60))
		for at := 0.0; at <= k.extra(60); at += 2 {
			k.span(root, "db get", at, at+1.9+r.Float64()/10, fmt.Sprint("host=", r.IntN(5)))
		}
	}))
	if e.Markers != nil || e.Causes[0].Kind != MoreCalls {
		t.Errorf("got %+v", e)
	}
}

// release draws requests of three spans, each scaled by its factor.
func release(seed uint64, version string, a, b, c float64) func(*sketch) {
	r := rand.New(rand.NewPCG(seed, 1))
	return func(k *sketch) {
		at := []float64{0}
		for i, factor := range []float64{a, b, c} {
			at = append(at, at[i]+10*factor*(0.8+0.4*r.Float64()))
		}
		root := k.span(0, "api get", 0, at[3], "version="+version, fmt.Sprint("run.id=", seed))
		for i, op := range []string{"db a", "db b", "db c"} {
			k.span(root, op, at[i], at[i+1])
		}
	}
}

func TestChangeIsExplainedOnlyWhenThereIsOne(t *testing.T) {
	base := requests(400, release(1, "v1", 1, 1, 1))
	e := changed(base, requests(400, release(2, "v2", 1, 1.5, 1)))
	if len(e.Causes) != 1 || e.Causes[0].Name != "b" || len(e.Markers) != 1 || e.Markers[0].Value != "v2" {
		t.Errorf("one span grew: got %+v", e)
	}
	for name, head := range map[string]func(*sketch){
		"the same speed": release(3, "v2", 1, 1, 1), "faster": release(4, "v2", 1, 0.5, 1), "a slower machine": release(5, "v2", 1.1, 1.1, 1.1),
	} {
		if e := changed(base, requests(400, head)); e.Causes != nil || e.Markers != nil || (e.Hints != nil) != (name == "a slower machine") {
			t.Errorf("%s: got %+v", name, e)
		}
	}
}

func TestShiftIsAStepOrAnEpisodeButNotAStall(t *testing.T) {
	for _, c := range []struct {
		from, to, at int
		says         string
	}{{600, 1000, 600, "p50 rose"}, {0, 300, 300, "p50 fell"}, {400, 650, 400, "recovered 2.5s later"}, {500, 520, 0, ""}, {0, 0, 0, ""}} {
		before, after := release(1, "v1", 1, 1, 1), release(2, "v2", 1, 1, 4)
		s := FindShift(requests(1000, func(k *sketch) { []func(*sketch){before, after}[count(c.from <= k.n && k.n < c.to)](k) }))
		if (s == nil) != (c.says == "") {
			t.Errorf("slow from %d to %d: got %+v", c.from, c.to, s)
		} else if s != nil && (s.AtUnixNs != epoch+int64(c.at)*10*ms || !strings.Contains(s.Text, c.says) || s.Causes[0].Name != "c" ||
			!strings.Contains(fmt.Sprint(s.Markers), "version=v2")) {
			t.Errorf("slow from %d to %d: got %+v", c.from, c.to, s)
		}
	}
}

func TestMissedSpanObjectives(t *testing.T) {
	s := store(200, func(k *sketch) {
		root := k.span(0, "api get", 0, 100)
		k.span(k.span(root, "api load", 0, 10+k.extra(20)), "db a", 0, 8)
		for i := range 1 + int(k.extra(9)) {
			k.span(root, "db item", float64(50+i), float64(51+i))
		}
	})
	for limit, want := range map[SpanLimit]string{
		{Name: "load", Limit: 5 * ms, Tail: 0.5}:   "slower db a 80%, slower api load 20%",
		{Name: "load", Limit: 20 * ms, Tail: 0.01}: "slower api load 100%",
		{Name: "item", Limit: 3, Calls: true}:      "more-calls db item 100%",
	} {
		if e, _ := limit.Explain(s); summary(e.Causes) != want {
			t.Errorf("%+v: got %q, want %q", limit, summary(e.Causes), want)
		}
	}
}

// Real files hold children outside their parents, spans of no length and missing parents.
func TestAnyTreesGiveSoundSharesAndTheSameAnswerTwice(t *testing.T) {
	for seed := range 60 {
		n := 1 + seed*7%120
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		draw := func(k *sketch) {
			for i := range 1 + r.IntN(7) {
				from := float64(r.IntN(4) * i)
				k.span(uint64(r.IntN(i+1+count(seed%5 == 0))), []string{"a x", "a wait", "b y", "perfcage queue"}[r.IntN(3+seed%2)],
					from, from+float64(r.IntN(3)*r.IntN(1+seed%20)), fmt.Sprint("k=", r.IntN(2)))
				k.spans[i].Kind = spans.Kind(r.IntN(6))
			}
		}
		base, head := requests(n, draw), requests(n, draw)
		answer := func() []Explanation {
			all := []Explanation{Tail(head), typical(head), slowest(head, 5, tailWords), changed(base, head), growth(base, head, changeWords, true).ranked(0)}
			if s := FindShift(head); s != nil {
				all = append(all, Explanation{Causes: s.Causes, Markers: s.Markers})
			}
			return all
		}
		first := answer()
		if !reflect.DeepEqual(first, answer()) {
			t.Fatalf("seed %d: two answers differ", seed)
		}
		for _, e := range first {
			sum := 0.0
			for _, c := range e.Causes {
				sum += c.Share
				if !(c.Share > 0 && sum < 1.0001) || strings.Contains(c.Text, "NaN") || strings.Contains(c.Text, "Inf") {
					t.Fatalf("seed %d: %+v", seed, e.Causes)
				}
			}
		}
	}
}
