package html

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/document"
	"github.com/perfcage/perfcage/internal/text/units"
)

const graphLinks = 60

type graphNode struct {
	Name, Class string
	X, Y        int
}

type graphEdge struct {
	From, To                 int
	Line, Head, Class, Title string
	Width                    float64
}

type graph struct {
	Width, Height int
	Legend        []series
	Nodes         []graphNode
	Edges         []graphEdge
}

// linkClass is a link's colour, and says whether it is dashed.
func linkClass(l analyze.Link) string {
	return cmp.Or(string(document.LinkTone(l)), "c7") + only(l.Count == 0 && l.Changed != "", " gone")
}

// graphKeys says what each class means.
func graphKeys(compared bool) []series {
	if !compared {
		return []series{{Name: "1% or more of calls fail", Class: bad}, {Name: "under 1% fail", Class: "c7"}}
	}
	return []series{
		{Name: "more calls fail", Class: bad}, {Name: "latency or calls changed", Class: warn},
		{Name: "no longer called", Class: warn + " gone"}, {Name: "no clear change", Class: "c7"},
	}
}

// services draws who calls whom.
func services(r *analyze.SpanReport) []block {
	between := slices.DeleteFunc(document.ChangedFirst(r.Links), func(l analyze.Link) bool { return l.From == l.To })
	return []block{
		serviceGraph(first(between, graphLinks), r),
		when(len(between) > graphLinks, note(fmt.Sprintf("The graph has the table's first %d links.", graphLinks))),
	}
}

func serviceGraph(links []analyze.Link, r *analyze.SpanReport) block {
	found := r.Causes
	var names []string
	number := func(service string) int {
		if !slices.Contains(names, service) {
			names = append(names, service)
		}
		return slices.Index(names, service)
	}
	var edges [][2]int
	busiest := 1
	for _, l := range links {
		edges, busiest = append(edges, [2]int{number(l.From), number(l.To)}), max(busiest, l.Count)
	}
	places, routes, height := layOut(len(names), edges)
	g := graph{Height: int(height)}
	for i, p := range places {
		blamed := len(found) > 0 && found[0].Service == names[i]
		g.Nodes = append(g.Nodes, graphNode{names[i], only(blamed, "blamed"), int(p.x()), int(p.y) - nodeHeight/2})
		g.Width = max(g.Width, int(p.x())+nodeWidth)
	}
	for i, l := range slices.Backward(links) { // the first is drawn on top
		line, head := arrow(routes[i], routes[i][0] != places[edges[i][0]])
		g.Edges = append(g.Edges, graphEdge{
			From: edges[i][0], To: edges[i][1], Line: line, Head: head, Class: linkClass(l),
			Width: math.Round(10+25*math.Sqrt(float64(l.Count)/float64(busiest))) / 10,
			Title: joined(", ", l.From+" → "+l.To+": "+units.Counted(l.Count, "call"), only(l.Errors > 0, units.Counted(l.Errors, "error")), l.Changed),
		})
	}
	g.Legend = graphKeys(r.Compared)
	if slices.ContainsFunc(g.Nodes, func(n graphNode) bool { return n.Class != "" }) {
		g.Legend = append(g.Legend, series{Name: "service of the first cause", Class: "blamed"})
	}
	return when(len(links) > 0, block{"graph", g})
}

// arrow curves from one layer to the next, and runs straight through those that it passes.
func arrow(route []*place, backwards bool) (line, head string) {
	const tip = 8
	start, end := route[0], route[len(route)-1]
	var b strings.Builder
	fmt.Fprintf(&b, "M%.0f %.0f", start.x()+nodeWidth, start.y)
	for i, p := range route[1:] {
		middle := p.x() - layerGap/2
		fmt.Fprintf(&b, "C%.0f %.0f %.0f %.0f %.0f %.0f", middle, route[i].y, middle, p.y, p.x()-tip, p.y)
		if p != end {
			fmt.Fprintf(&b, "H%.0f", p.x()+nodeWidth)
		}
	}
	if backwards {
		return b.String() + fmt.Sprint("h", tip), fmt.Sprintf("M%.0f %.0fl9 -5v10z", start.x()+nodeWidth, start.y)
	}
	return b.String(), fmt.Sprintf("M%.0f %.0fl-9 -5v10z", end.x(), end.y)
}
