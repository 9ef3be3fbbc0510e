// Package varied makes the traces of random systems of services, healthy or with faults. It knows nothing of how causes are found.
package varied

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Times are in milliseconds.

// A Style is how a system is instrumented.
type Style string

// The styles.
const (
	Full        Style = "client and server spans"
	ServersOnly Style = "server spans only"
	ClientsOnly Style = "client spans only"
	NoKinds     Style = "no span kinds"
	Sidecars    Style = "mesh sidecars"
)

// A System is services that call each other without cycles.
type System struct {
	Style    Style
	services []*service
	routes   []*operation // of the first service
	weights  []float64
	lost     float64 // the share of spans that never arrive
	timeout  float64 // of a call
}

type service struct {
	name       string
	operations []*operation
	skew       float64
	network    float64 // one way
	untraced   bool    // only its callers' spans show it
	lost       float64 // beside the system's share
}

type operation struct {
	*service
	name        string
	own, spread float64 // the median of its own time, and the deviation of its logarithm
	outliers    float64 // the share that take many times as long
	errors      float64
	queries     int
	calls       []call
	parallel    bool
	size        float64 // the calls that it leads to, with itself, on average
}

type call struct {
	to        *operation
	chance    float64
	most      int // it is made from once to so many times
	tolerated bool
	retried   bool
}

func between(r *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, r.Float64())
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// mostCalls keeps a trace to the size that real ones have.
const mostCalls = 45

// NewSystem has 5 to 60 services, in a shape from deep to wide.
func NewSystem(r *rand.Rand) *System {
	s := &System{
		Style: pick(r, Full, Full, ServersOnly, ClientsOnly, NoKinds, Sidecars),
		lost:  pick(r, 0, 0, 0.002, 0.02), timeout: pick(r, 1000.0, 3000, 15000),
	}
	n, skewed, noisy := int(between(r, 5, 61)), r.IntN(3) == 0, r.IntN(2) == 0
	for i := range n {
		v := &service{name: fmt.Sprintf("svc-%c%d", 'a'+r.IntN(26), i), network: between(r, 0.1, 1.5)}
		if skewed {
			v.skew = 10 * (r.Float64() - 0.5)
		}
		if r.IntN(25) == 0 {
			v.network = between(r, 10, 50) // in another region
		}
		if r.IntN(20) == 0 {
			v.lost = between(r, 0.05, 0.3)
		}
		operations := 1 + r.IntN(3)
		if i == 0 {
			operations = 2 + r.IntN(4) + n/5
		}
		for j := range operations {
			o := &operation{
				service: v, name: fmt.Sprintf("%s /%s/v%d", pick(r, "GET", "GET", "POST"), v.name[4:], j), size: 1,
				own: between(r, 0.1, 15), spread: between(r, 0.15, 0.8), outliers: pick(r, 0, 0.002, 0.02),
				queries: pick(r, 0, 0, 1, 2), parallel: r.IntN(4) == 0,
			}
			if noisy && r.IntN(6) == 0 {
				o.errors = between(r, 0.003, 0.06)
			}
			v.operations = append(v.operations, o)
		}
		s.services = append(s.services, v)
	}
	s.connect(r)
	s.routes = s.services[0].operations
	for i := range s.routes {
		s.weights = append(s.weights, 1/float64(i+1))
	}
	r.Shuffle(len(s.weights), func(i, j int) { s.weights[i], s.weights[j] = s.weights[j], s.weights[i] })
	return s
}

// connect gives each service a caller among those before it, the last first, so that a callee's size is known.
func (s *System) connect(r *rand.Rand) {
	depth := r.Float64() // how much a caller tends to be just before its callee
	for i := len(s.services) - 1; i > 0; i-- {
		v := s.services[i]
		leaf := true
		for _, to := range v.operations {
			leaf = leaf && len(to.calls) == 0
			for range pick(r, 1, 1, 1, 2, 3) {
				at := int(float64(i) * math.Pow(r.Float64(), 4*(1-depth)+0.2))
				from := pick(r, s.services[at].operations...)
				c := call{to: to, chance: pick(r, 1, 1, 1, 0.5, 0.1), most: pick(r, 1, 1, 1, 1, 6), tolerated: r.IntN(6) == 0, retried: r.IntN(8) == 0}
				if added := c.chance * float64(1+c.most) / 2 * to.size; from.size+added <= mostCalls {
					from.calls, from.size = append(from.calls, c), from.size+added
				}
			}
		}
		v.untraced = leaf && s.Style != ServersOnly && s.Style != NoKinds && r.IntN(8) == 0
	}
}

// Services is how many there are.
func (s *System) Services() int { return len(s.services) }
