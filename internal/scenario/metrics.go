package scenario

import (
	"slices"

	"github.com/perfcage/perfcage/internal/judge/gate"
	"github.com/perfcage/perfcage/internal/text/promql"
	"github.com/perfcage/perfcage/slo"
)

// Scraped is the members whose own metrics a round records.
func (p *Plan) Scraped() []*Member {
	return slices.DeleteFunc(p.Members(), func(m *Member) bool {
		return m.Metrics == nil || p.Counting || slices.Contains(p.Unscraped, m.Name)
	})
}

// MetricNames is the names of the series that the SLOs and gates are about.
func (p *Plan) MetricNames() (names []string) {
	add := func(o slo.Objective) {
		if selector, err := promql.Parse(o.Name); err == nil && o.Scope == slo.Scraped {
			names = append(names, selector.Name)
		}
	}
	// A plan has no mistakes.
	for _, written := range p.SLOs {
		o, _ := slo.Parse(written.Text)
		add(o)
	}
	for _, written := range p.Compare.Gates {
		g, _ := gate.Parse(written, 0)
		add(g.Objective)
	}
	return names
}

// lacksMetrics says why nothing is scraped that o could be about, or nothing.
func (r *resolver) lacksMetrics(o slo.Objective) string {
	if o.Scope != slo.Scraped || len(r.Scraped()) > 0 {
		return ""
	}
	return `no process is scraped; give one the key metrics, as in metrics: "http://${self.addr}/metrics"`
}
