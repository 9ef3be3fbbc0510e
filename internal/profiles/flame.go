package profiles

import (
	"cmp"
	"slices"
)

// maxFlameDepth keeps deep recursion from using up a flame tree's frames.
const maxFlameDepth = 96

// Frame is a node of a flame tree. Its values include those of its children, pruned ones too.
type Frame struct {
	Name     string
	Value    float64
	Base     float64  // in a differential tree
	Children []*Frame // by name

	byName map[string]*Frame
}

// Flame returns the profile as a tree of at most limit frames, the widest ones.
func (p *Profile) Flame(limit int) *Frame {
	root := &Frame{Name: p.Process}
	for _, s := range p.Stacks {
		root.add(s.Functions, float64(s.Value), 0)
	}
	root.prune(limit)
	return root
}

func (f *Frame) add(stack []string, value, base float64) {
	f.Value, f.Base = f.Value+value, f.Base+base
	for _, name := range stack[:min(len(stack), maxFlameDepth)] {
		child := f.byName[name]
		if child == nil {
			if f.byName == nil {
				f.byName = map[string]*Frame{}
			}
			child = &Frame{Name: name}
			f.byName[name], f.Children = child, append(f.Children, child)
		}
		f = child
		f.Value, f.Base = f.Value+value, f.Base+base
	}
}

func (f *Frame) prune(limit int) {
	// Breadth first and then a stable sort: no frame comes before its parent.
	frames := []*Frame{f}
	for i := 0; i < len(frames); i++ {
		frames = append(frames, frames[i].Children...)
	}
	slices.SortStableFunc(frames, func(a, b *Frame) int { return cmp.Compare(max(b.Value, b.Base), max(a.Value, a.Base)) })
	frames = frames[:max(1, min(limit, len(frames)))]
	kept := make(map[*Frame]bool, len(frames))
	for _, frame := range frames {
		kept[frame] = true
	}
	for _, frame := range frames {
		frame.byName = nil
		frame.Children = slices.DeleteFunc(frame.Children, func(child *Frame) bool { return !kept[child] })
		slices.SortFunc(frame.Children, func(a, b *Frame) int { return cmp.Compare(a.Name, b.Name) })
	}
}
