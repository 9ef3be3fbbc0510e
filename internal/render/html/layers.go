package html

import (
	"cmp"
	"slices"
)

// The sizes of a graph's parts, in pixels.
const (
	nodeWidth, nodeHeight = 164, 36
	layerGap              = 110
	nodeRoom, passRoom    = 50, 14
)

// A place is a node, or a gap kept in a layer for an edge to pass through.
type place struct {
	layer   int
	y, room float64
	before  []*place
}

func (p *place) x() float64 { return float64(p.layer * (nodeWidth + layerGap)) }

// layOut puts callers left of their callees. It returns each node's place, each edge's places from
// left to right, and the height. An edge that closes a cycle runs from right to left.
func layOut(count int, edges [][2]int) (nodes []*place, routes [][]*place, height float64) {
	order := callersFirst(count, edges)
	for range count {
		nodes = append(nodes, &place{room: nodeRoom})
	}
	forward := slices.Clone(edges)
	for i, e := range forward {
		if slices.Index(order, e[0]) > slices.Index(order, e[1]) {
			forward[i] = [2]int{e[1], e[0]}
		}
	}
	layers := make([][]*place, count)
	for _, n := range order {
		for _, e := range forward {
			if e[1] == n {
				nodes[n].layer = max(nodes[n].layer, nodes[e[0]].layer+1)
			}
		}
		layers[nodes[n].layer] = append(layers[nodes[n].layer], nodes[n])
	}
	for _, e := range forward {
		route := []*place{nodes[e[0]]}
		for layer := route[0].layer + 1; layer <= nodes[e[1]].layer; layer++ {
			next := nodes[e[1]]
			if layer < next.layer {
				next = &place{layer: layer, room: passRoom}
				layers[layer] = append(layers[layer], next)
			}
			next.before, route = append(next.before, route[len(route)-1]), append(route, next)
		}
		routes = append(routes, route)
	}
	return nodes, routes, stack(layers)
}

// callersFirst orders nodes so that only the edges that close cycles point backwards.
func callersFirst(count int, edges [][2]int) (order []int) {
	seen := make([]bool, count)
	var visit func(int)
	visit = func(n int) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, e := range edges {
			if e[0] == n {
				visit(e[1])
			}
		}
		order = append(order, n)
	}
	for n := range count {
		if !slices.ContainsFunc(edges, func(e [2]int) bool { return e[1] == n }) {
			visit(n)
		}
	}
	for n := range count {
		visit(n)
	}
	slices.Reverse(order)
	return order
}

// stack centres each layer, in the order of what leads to its places, so that few edges cross.
func stack(layers [][]*place) (height float64) {
	heights := make([]float64, len(layers))
	for i, layer := range layers {
		for _, p := range layer {
			heights[i] += p.room
		}
		height = max(height, heights[i])
	}
	pull := func(p *place) (mean float64) {
		for _, b := range p.before {
			mean += b.y / float64(len(p.before))
		}
		return mean
	}
	for i, layer := range layers {
		slices.SortStableFunc(layer, func(a, b *place) int { return cmp.Compare(pull(a), pull(b)) })
		y := (height - heights[i]) / 2
		for _, p := range layer {
			p.y, y = y+p.room/2, y+p.room
		}
	}
	return height
}
