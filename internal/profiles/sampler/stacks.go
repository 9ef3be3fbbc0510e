package sampler

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/internal/profiles"
)

// find gives the frame of an address that lies in a file.
func (p *process) find(address uint64) (frame, bool) {
	for _, m := range slices.Backward(p.mappings) {
		if m.start <= address && address < m.end {
			return frame{file: m.file, at: address - m.start + m.offset}, true
		}
	}
	return frame{}, false
}

// sampled reads the end of a sample: a call chain, the link register if there is one, and then the top of the stack.
func (p *process) sampled(r []byte, linked bool) []frame {
	chain := make([]uint64, word(r, 0))
	for i := range chain {
		chain[i] = word(r, 8+8*i)
	}
	rest := r[8+8*len(chain):]
	var link, top []byte
	if linked && word(rest, 0) != 0 { // else the thread has no user's registers, and no stack either
		link, rest = rest[8:16], rest[16:]
	}
	if len(rest) >= 16+8*stackWords {
		top = rest[8 : 8+min(word(rest, 8+8*stackWords), 8*stackWords)]
	}
	if link == nil {
		return p.frames(chain, top)
	}
	frames := p.frames(chain, nil)
	if len(frames) == 0 {
		return nil
	}
	chained := len(frames)
	if frames = p.withCaller(frames, slices.Concat(link, top)); len(frames) > chained {
		frames[1].linked = true
	}
	return frames
}

func (p *process) frames(chain []uint64, top []byte) (frames []frame) {
	for _, address := range chain {
		if address >= firstContext {
			continue
		}
		if len(frames) > 0 {
			address-- // a caller's is that of the instruction after the call
		}
		f, inFile := p.find(address)
		if !inFile && !p.jit {
			break // a register that held no frame pointer leads nowhere
		} else if !inFile {
			f = frame{in: p, at: address, upTo: p.sizeOfMap()}
		}
		frames = append(frames, f)
	}
	if len(frames) == 0 {
		return nil
	}
	return p.withCaller(frames, top)
}

func (t *table) sample(p *process, r []byte, inKernel bool) {
	frames := p.sampled(r[24:], hasLinkRegister)
	if len(t.stacks) >= mostStacks {
		frames = frames[:min(1, len(frames))]
	}
	if inKernel {
		frames = slices.Insert(frames, 0, frame{name: profiles.Kernel})
	}
	if work := t.threads[half(r, 12)]; work != "" {
		frames = append(frames, frame{name: work})
	}
	var python int
	if p.python {
		python = p.pid
	}
	t.count(frames, python, timeOf(r))
}

// withCaller adds the caller that the chain skips when the innermost function has no frame. Its address is the first
// word of top, which is the link register or the stack's; under a shared library, the first that leads out of it.
func (p *process) withCaller(frames []frame, top []byte) []frame {
	leaf := frames[0].file
	if leaf == "" {
		return frames
	}
	if leaf == p.program {
		top = top[:min(8, len(top))]
	}
	for at := 0; at+8 <= len(top); at += 8 {
		f, inFile := p.find(word(top, at) - 1)
		if inFile && (f.file != leaf || leaf == p.program) {
			if slices.Contains(frames[1:], f) {
				break
			}
			return slices.Insert(frames, 1, f)
		}
	}
	return frames
}

func (t *table) number(f frame) uint32 {
	n, known := t.numbers[f]
	if !known {
		n = uint32(len(t.frames))
		t.numbers[f], t.frames = n, append(t.frames, f)
	}
	return n
}

func (t *table) count(frames []frame, python int, at time.Duration) {
	key := binary.NativeEndian.AppendUint32(nil, uint32(python))
	numbers := make([]uint32, len(frames))
	for i, f := range frames {
		n := t.number(f)
		numbers[i], key = n, binary.NativeEndian.AppendUint32(key, n)
	}
	s := t.byFrames[string(key)]
	if s == nil {
		s = &stack{frames: numbers, python: python}
		t.byFrames[string(key)], t.stacks = s, append(t.stacks, s)
	}
	s.count++
	t.samples++
	if t.samples <= mostTimes {
		s.times = append(s.times, int64(at-t.epoch))
	}
}

// A sighting is a thread's stack at a page fault or in a wait.
type sighting struct {
	chain string // the numbers of its frames
	kind  string // what it waits for
	// An interpreter's is looked up in py-spy's timeline, by these.
	python *process
	thread int
	at     time.Duration
}

func (t *table) sighting(p *process, thread int, at time.Duration, frames []frame) (s sighting) {
	var chain []byte
	for _, f := range frames {
		chain = binary.NativeEndian.AppendUint32(chain, t.number(f))
	}
	s.chain = string(chain)
	if p != nil && p.python {
		s.python, s.thread, s.at = p, thread, at
		if p.descriptors == nil {
			p.descriptors = map[int]uint64{}
		}
		if p.descriptors[thread] == 0 && len(p.descriptors) < mostTimes {
			p.descriptors[thread] = inDescriptor(thread)
		}
	}
	return s
}

// named is a sighting with its functions, innermost first, and its bytes or nanoseconds.
type named struct {
	sighting
	stack []place
	value int64
}

// all names sightings, in order of time.
func (n *namer) all(t *table, values map[sighting]int64) (all []named) {
	stacks := map[string][]place{}
	for s, value := range values {
		if stacks[s.chain] == nil {
			stacks[s.chain] = n.chain(t, s)
		}
		all = append(all, named{s, stacks[s.chain], value})
	}
	slices.SortFunc(all, func(a, b named) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.chain, b.chain)) })
	return all
}

// chain names a sighting's frames.
func (n *namer) chain(t *table, s sighting) (stack []place) {
	for number := range slices.Chunk([]byte(s.chain), 4) {
		f := t.frames[half(number, 0)]
		if at, why := n.place(f); len(stack) == 0 || (why == "" || f.in == nil) && (!f.linked || at != stack[0]) {
			stack = append(stack, at)
		}
	}
	return stack
}

// add makes one sample of each stack.
func (n *namer) add(all []named) {
	byKey := map[string]*profile.Sample{}
	for _, one := range all {
		key := describe(one.stack)
		sample := byKey[key]
		if sample == nil {
			sample = &profile.Sample{Value: []int64{0, 0}}
			for _, at := range one.stack {
				sample.Location = append(sample.Location, n.location(at))
			}
			byKey[key], n.Sample = sample, append(n.Sample, sample)
		}
		sample.Value[1] += one.value
		sample.Value[0] = max(1, sample.Value[1]/n.Period)
	}
}
