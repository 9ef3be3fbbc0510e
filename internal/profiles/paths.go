package profiles

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
)

// unnamed stands for all code that has no name.
const unnamed = "[unnamed]"

// A function is the same on both sides. A script's functions of one name are one, since their lines move.
type function struct {
	key      string
	title    string // in the flame tree
	origin   origin
	upgraded string // its package, if that has another version in head
	changed  bool   // it holds changed lines
	// isPackage marks one that stands for those of a changed package's functions that have no match.
	isPackage bool
}

// A frame is a function, and where one side has it.
type frame struct {
	*function
	at     *site
	edited bool // this very site holds changed lines
}

// A sample is one stack of one side.
type sample struct {
	sums
	frames   []frame     // outermost first
	path     []*function // those of them that may be blamed; never empty
	inKernel bool
}

func (s *sample) last() *function { return s.path[len(s.path)-1] }

// read adds a side's samples.
func (c *comparison) read(set Set, side int, changed *artifacts.ChangedFiles) {
	for _, p := range set.Profiles {
		frames := map[*site]frame{}
		for _, stack := range p.Stacks {
			s := &sample{frames: make([]frame, len(stack.Functions))}
			s.value[side] = float64(stack.Value) / cmp.Or(set.Operations, 1)
			s.samples[side] = float64(stack.Value) / float64(cmp.Or(p.Period, goPeriod))
			for i, title := range stack.Functions {
				var at *site
				if len(stack.sites) == len(stack.Functions) {
					at = stack.sites[i]
				} else {
					at = &site{name: title, origin: originOf(title, "", "")}
				}
				if frames[at].function == nil {
					f := frame{c.match(at, title), at, side == 1 && holdsChange(at, changed)}
					f.changed = f.changed || f.edited
					frames[at] = f
				}
				s.frames[i] = frames[at]
			}
			c.samples = append(c.samples, s)
		}
	}
}

// match finds the function that is at a site.
func (c *comparison) match(at *site, title string) *function {
	key, in := unversioned(at.name), unversioned(at.in.Name)
	if at.origin != user && script.MatchString(at.file) {
		key += " " + in + " " + path.Base(at.file)
	}
	if c.functions[key] == nil {
		c.functions[key] = &function{key: key, title: title}
	}
	f := c.functions[key]
	f.origin = max(f.origin, at.origin)
	if _, differs := c.versions[in]; differs {
		f.upgraded = in
	}
	return f
}

// work is the function that stands for a kind of work, which need be on no stack.
func (c *comparison) work(name string) *function {
	return c.match(&site{name: name, origin: platform}, name)
}

// trampoline matches the frames by which V8 gets from one function to the next.
var trampoline = regexp.MustCompile(`^Builtins_(CEntry|Call|Construct|JS|Interpreter|Baseline|Adaptor)`)

// isNamed reports whether a frame says what code ran.
func isNamed(f frame) bool {
	return !strings.HasPrefix(f.at.name, "[") && !strings.HasPrefix(f.at.name, "0x") && !trampoline.MatchString(f.at.name)
}

// runtimeWork is the work that a stack is part of, if it is the collector's or the compiler's.
func runtimeWork(frames []frame) string {
	for _, f := range frames {
		if collects(f.at.name) {
			return Collector
		} else if work := workOf(f.at.name); work != "" {
			return work
		}
	}
	return ""
}

// reduce gives a sample its path: the functions that may have changed; failing those, the libraries'; or else the innermost.
func (c *comparison) reduce(s *sample) {
	if work := runtimeWork(s.frames); work != "" || len(s.frames) == 0 {
		s.frames, s.path = nil, []*function{c.work(cmp.Or(work, unnamed))}
		return
	}
	innermost := s.frames[len(s.frames)-1]
	s.inKernel = innermost.at.name == Kernel
	s.frames = slices.DeleteFunc(s.frames, func(f frame) bool { return !isNamed(f) })
	for _, blamable := range []func(frame) bool{
		func(f frame) bool { return f.origin == user || f.changed || f.upgraded != "" },
		func(f frame) bool { return f.origin == library },
	} {
		for _, f := range s.frames {
			if blamable(f) {
				s.path = append(s.path, f.function)
			}
		}
		if len(s.path) > 0 {
			return
		}
	}
	s.frames, s.path = []frame{innermost}, []*function{innermost.function}
}

// lopsided is how many times more of a function one side must have for the other to count as lacking it.
// A JIT compiler inlines a function only once it is hot, so a few samples have its name all the same.
const lopsided = 10

// unwrap takes a function that only head has, such as a new middleware, out of the stacks in which it passes on
// what the base did without it. It keeps its own cost, and that of the calls that it adds.
func (c *comparison) unwrap() {
	functions := func(s *sample) (all []*function) {
		for _, f := range s.frames {
			all = append(all, f.function)
		}
		return all
	}
	all := inclusive(c.samples, functions)
	// What the base did under a function that is gone was not wrapped, but renamed or rewritten.
	lasting := inclusive(c.samples, func(s *sample) []*function {
		path := functions(s)
		if at := slices.IndexFunc(path, func(f *function) bool { return all[f].value[1] == 0 }); at >= 0 {
			return path[:at]
		}
		return path
	})
	calls := map[[2]*function][]*sample{}
	for _, s := range c.samples {
		for i := 1; i < len(s.frames); i++ {
			call := [2]*function{s.frames[i-1].function, s.frames[i].function}
			if all[call[0]].value[0] == 0 && isNamed(s.frames[i]) && (calls[call] == nil || calls[call][len(calls[call])-1] != s) {
				calls[call] = append(calls[call], s)
			}
		}
	}
	for call, samples := range calls {
		passed, callee := growthOf(samples), lasting[call[1]]
		if callee == nil || 2*passed < callee.value[1] || 2*callee.growth() >= passed {
			continue
		}
		for _, s := range samples {
			s.frames = slices.DeleteFunc(s.frames, func(f frame) bool { return f.function == call[0] })
		}
	}
}

// foldOneSided takes out of the paths the functions that only head has, where the base spent that time in their caller
// or in functions that only it has. They are then compared as part of that caller, unless they cost far more than the base did there.
func (c *comparison) foldOneSided() {
	all := inclusive(c.samples, func(s *sample) []*function { return s.path })
	only := func(f *function, side int) bool {
		return !f.changed && all[f].value[side] > lopsided*all[f].value[1-side]
	}
	oneSided := func(f *function) bool { return only(f, 0) || only(f, 1) }
	// By the nearest caller that both sides have, or nil: the samples that go on into head's own functions, and the others.
	entering, staying := map[*function][]*sample{}, map[*function][]*sample{}
	for _, s := range c.samples {
		at := slices.IndexFunc(s.path, oneSided)
		switch {
		case s.last().origin == platform && s.last().upgraded == "", at == 0 && only(s.path[0], 0):
			staying[nil] = append(staying[nil], s)
		case at == 0:
			entering[nil] = append(entering[nil], s)
		case at < 0:
			staying[s.last()] = append(staying[s.last()], s)
		case only(s.path[at], 0):
			staying[s.path[at-1]] = append(staying[s.path[at-1]], s)
		default:
			entering[s.path[at-1]] = append(entering[s.path[at-1]], s)
		}
	}
	for caller, samples := range entering {
		rest, gained := total(staying[caller]), total(samples)
		if c.chance(rest, 1) >= likelyChance || -rest.growth() < much*gained.growth() {
			continue
		}
		if caller != nil {
			for _, s := range slices.Concat(samples, staying[caller]) {
				s.path = c.without(s.path, oneSided)
			}
		} else if whole := total(c.samples); lacksNames(staying[nil], whole) {
			for _, s := range slices.Concat(samples, staying[nil]) {
				s.frames, s.path = nil, []*function{c.work(unnamed)}
			}
		}
	}
}

// without takes functions out of a path. Where it enters a changed package by one of them, the package takes its place.
func (c *comparison) without(path []*function, out func(*function) bool) (kept []*function) {
	for _, f := range path {
		if !out(f) {
			kept = append(kept, f)
		} else if f.upgraded != "" && (len(kept) == 0 || kept[len(kept)-1].upgraded != f.upgraded) {
			whole := c.work("[" + f.upgraded + "]")
			whole.upgraded, whole.isPackage = f.upgraded, true
			kept = append(kept, whole)
		}
	}
	return kept
}

// lacksNames reports whether most of the base's cost is in none of the program's functions, and is gone in head.
func lacksNames(rootless []*sample, whole sums) bool {
	nameless := total(filter(rootless, func(s *sample) bool { return len(s.frames) <= 1 && s.last().origin != user }))
	return -nameless.growth() > most*whole.value[0]
}
