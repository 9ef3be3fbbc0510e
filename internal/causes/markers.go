package causes

import (
	"cmp"
	"math"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/perfcage/perfcage/internal/spans"
)

const (
	// markerRisk is the chance of any false marker in one search, however many values are tried.
	markerRisk = 0.001
	maxMarkers = 5
)

var (
	// incidentalKey names what says nothing about a request, though it can coincide with a stall.
	incidentalKey = regexp.MustCompile(`(?i)^(thread\.|client\.port$)|(^|[._])(pid|ppid|timestamp)$|^perfcage\.(path|statement)$`)
	// peerPortKey, on a server's span, is the port that the client happened to get.
	peerPortKey = regexp.MustCompile(`(^|\.)peer\.port$`)
	// identityKey names what differs between any two runs of the same thing.
	identityKey = regexp.MustCompile(`(?i)(^|[._-])(id|uid|uuid|guid|port|time|date|seed|pod\.name|path|url|full|address|ip|ipv[46])$`)
	// startKey and startValue match what each start of a process has of its own: a port, a process id, a scratch path, a command line.
	startKey   = regexp.MustCompile(`(?i)(^|[._-])(port|cwd|dir|directory|cmd|cmdline|argv|args|command(_\w+)?|executable\.\w+)$`)
	startValue = regexp.MustCompile(`[\w\]]:\d{4,5}\b|(^|[\s=\[,:])/(tmp|var|run|home|dev)/|perfcage-`)
)

func differsBetweenRuns(a attribute) bool {
	return startKey.MatchString(a.Key) || startValue.MatchString(a.Value)
}

// A candidate is an attribute value on the spans of one operation. It is compared only among the
// requests that have the operation: db.system says nothing new about requests that query a database.
type candidate struct {
	op, attr int32
	attribute
	holders  []int32 // the slow requests that have it, as indexes into the readings, ascending
	expected float64 // slow holders, were it independent of speed within each entry point
	other    int
	totals   [2]int // other and slow requests that have the operation
	logP     float64
	served   bool // the operation is a server's
}

type attribute = spans.Attribute

// tailMarkers returns the values that set the slow requests apart. A tail is cut at a rank, while a
// fault strikes a share that nobody knows, so a wider and a narrower cut are tried too.
func (m *meter) tailMarkers() []*candidate {
	const otherCutPercent = 150 // cuts that are closer in size would find the same markers
	top := m.markers(onSlowSide, nil)
	for _, q := range []float64{p50, p90} {
		cuts := map[*stratum]float64{}
		isSlow := func(r *reading) bool { return float64(r.Duration) > cuts[r.stratum] }
		was, is := 0, 0
		for i := range m.readings {
			r := &m.readings[i]
			if _, ok := cuts[r.stratum]; !ok {
				cuts[r.stratum] = (r.stratum.mean[fast] + ranked(r.stratum.sample[slow]).at(q)) / 2
			}
			was, is = was+count(r.side == slow), is+count(isSlow(r))
		}
		if 100*is < otherCutPercent*was && otherCutPercent*is > 100*was {
			continue
		}
		if found := m.markers(isSlow, nil); len(found) > 0 && (len(top) == 0 || found[0].logP < top[0].logP) {
			top = found
		}
	}
	return top
}

func onSlowSide(r *reading) bool { return r.side == slow }

// markers returns the values that set some requests apart, the most telling first. skip may be nil.
func (m *meter) markers(isSlow func(*reading) bool, skip func(attribute) bool) []*candidate {
	type crowd struct {
		stratum *stratum
		op      int32
	}
	sizes := map[crowd][2]int{}
	totals := map[int32][2]int{}
	slowCount := 0
	sides := make([]int, len(m.readings))
	for i, r := range m.readings {
		side := count(isSlow(&m.readings[i]))
		sides[i] = side
		slowCount += side
		for _, v := range r.visits {
			size, total := sizes[crowd{r.stratum, v.op}], totals[v.op]
			size[side]++
			total[side]++
			sizes[crowd{r.stratum, v.op}], totals[v.op] = size, total
		}
	}
	var all []*candidate
	byKey := map[[2]int32]*candidate{}
	for i, r := range m.readings {
		number := m.names.attrs(r.Store)
		for _, v := range r.visits {
			size := sizes[crowd{r.stratum, v.op}]
			own := r.Store.Attrs(v.span)
			for list, ids := range [2][]spans.AttrID{own, r.Store.ResourceAttrs(v.span)} {
				for _, id := range ids {
					if list == 1 && slices.Contains(own, id) {
						continue
					}
					key := [2]int32{v.op, number(id)}
					c := byKey[key]
					if c == nil {
						c = &candidate{
							op:        v.op,
							attr:      key[1],
							attribute: r.Store.Attributes[id],
							served:    r.Store.Flags[v.span].Kind() == spans.Server,
						}
						byKey[key], all = c, append(all, c)
					}
					c.expected += float64(size[1]) / float64(size[0]+size[1])
					if sides[i] != slow {
						c.other++
					} else if n := len(c.holders); n == 0 || c.holders[n-1] != int32(i) {
						c.holders = append(c.holders, int32(i))
					}
				}
			}
		}
	}
	// Values that are too rare, or that everyone has, could never qualify and so are not tries.
	all = slices.DeleteFunc(all, func(c *candidate) bool {
		c.totals = totals[c.op]
		return len(c.holders)+c.other < leastCalls || len(c.holders)+c.other >= c.totals[0]+c.totals[1]
	})
	limit := math.Log(markerRisk / float64(max(1, len(all))))
	all = slices.DeleteFunc(all, func(c *candidate) bool {
		return !c.substantial(slowCount) || c.test() > limit || c.isIncidental() || skip != nil && skip(c.attribute)
	})
	slices.SortStableFunc(all, func(a, b *candidate) int {
		return cmp.Or(
			cmp.Compare(a.logP, b.logP),
			cmp.Compare(count(identityKey.MatchString(a.Key)), count(identityKey.MatchString(b.Key))),
			cmp.Compare(a.Key, b.Key),
		)
	})
	var kept []*candidate
	for _, c := range all {
		if len(kept) < maxMarkers && !slices.ContainsFunc(kept, c.isRedundantWith) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (c *candidate) isIncidental() bool {
	return incidentalKey.MatchString(c.Key) || c.served && peerPortKey.MatchString(c.Key)
}

func (c *candidate) rates() (slowRate, otherRate float64) {
	return float64(len(c.holders)) / float64(c.totals[1]), float64(c.other) / float64(max(1, c.totals[0]))
}

// substantial reports whether the value would matter, were it no accident.
func (c *candidate) substantial(slowCount int) bool {
	const (
		coverOneIn          = 6       // a value in fewer of the slow requests does not explain them
		leastGap, leastOdds = 0.15, 4 // the difference in rates, and the odds ratio, of a large effect
	)
	if len(c.holders) < leastCalls || coverOneIn*len(c.holders) < slowCount {
		return false
	}
	p, q := c.rates()
	return p-q >= leastGap && p*(1-q) >= leastOdds*q*(1-p) && float64(len(c.holders)) >= c.expected+1
}

// test sets and returns the log of the chance of so many slow holders. Their number is a sum of
// hypergeometric counts, whose tail is under that of a binomial with the same mean (Hoeffding, 1956).
func (c *candidate) test() float64 {
	k := float64(len(c.holders))
	n := float64(min(c.totals[1], len(c.holders)+c.other))
	q := min(1, c.expected/n)
	c.logP = math.Log(mathext.RegIncBeta(k, n-k+1, q))
	if math.IsInf(c.logP, -1) {
		// Too small for a float. The Chernoff bound still puts such values in order.
		c.logP = -xlog(k, n*q) - xlog(n-k, n*(1-q))
	}
	return c.logP
}

// isRedundantWith reports whether c only repeats a stronger marker: it is the same value, or the zone of the
// bad host, or a host of the bad zone. Another name for the same requests is worth showing.
func (c *candidate) isRedundantWith(stronger *candidate) bool {
	const (
		overlapPercent           = 80        // of its slow requests, if shared, leave it little to add
		aliasPercent             = 90        // of the stronger marker's slow requests have an alias too
		aliasFactor, aliasMargin = 1.2, 0.01 // and it is hardly more common among the others
	)
	if c.attr == stronger.attr {
		return true
	}
	shared := 0
	for _, i := range c.holders {
		_, found := slices.BinarySearch(stronger.holders, i)
		shared += count(found)
	}
	_, q := c.rates()
	_, strongerQ := stronger.rates()
	alias := 100*shared >= aliasPercent*len(stronger.holders) && q <= aliasFactor*strongerQ+aliasMargin
	return 100*shared >= overlapPercent*len(c.holders) && !alias
}
