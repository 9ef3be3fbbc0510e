package sampler

import (
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	blockSize = 64 << 10
	// A mapping that is larger than mostMapped is a sanitizer's or a reservation, and would take long to walk.
	mostMapped = 256 << 30
	// The bits of an entry in /proc/PID/pagemap.
	pagePresent, pageOfFile, pageExclusive = 1 << 63, 1 << 61, 1 << 56
)

// faultsPerSample gives a block about two samples. Where any fault may bring a huge page, none can be spared.
func faultsPerSample() uint64 {
	if mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled"); strings.Contains(string(mode), "[always]") {
		return 1
	}
	return uint64(max(1, blockSize/os.Getpagesize()/2-1))
}

// sampleFaults is called with the lock held.
func (s *Sampler) sampleFaults(what scope) {
	if !s.Explain {
		return
	}
	if e, err := openEvents(what, s.period); err != nil {
		s.problems = append(s.problems, "its memory is not profiled: "+err.Error())
	} else {
		s.events = append(s.events, e)
	}
}

func (t *table) fault(p *process, r []byte) {
	frames, thread := p.sampled(r[32:], hasLinkRegister), half(r, 12)
	if work := t.threads[thread]; work != "" {
		frames = append(frames, frame{name: work})
	}
	if p.faults == nil {
		p.faults = map[uint64]sighting{}
	}
	p.faults[word(r, 24)/blockSize] = t.sighting(p, thread, timeOf(r), frames)
}

// findHeld comes after the window, when no more faults are recorded.
func (s *Sampler) findHeld() {
	s.held = map[sighting]int64{}
	for _, p := range s.living(func(p *process) bool { return len(p.faults) > 0 }) {
		var faults map[uint64]sighting
		s.drain(func() { faults = maps.Clone(p.faults) })
		pagemap, err := os.Open(fmt.Sprintf("/proc/%d/pagemap", p.pid))
		if os.IsPermission(err) {
			s.warn("its memory is not profiled: " + err.Error())
		}
		if err == nil {
			chargePages(s.held, faults, readProc(p.pid, "maps"), pagemap, p.forked)
			_ = pagemap.Close()
		}
	}
}

var privateMapping = regexp.MustCompile(`(?m)^(\w+)-(\w+) rw.p `)

// chargePages gives each resident anonymous page to the nearest fault in its mapping. A fork has only the pages that it alone maps.
func chargePages(held map[sighting]int64, faults map[uint64]sighting, mappings string, pagemap io.ReaderAt, forked bool) {
	blocks, size := slices.Sorted(maps.Keys(faults)), uint64(os.Getpagesize())
	entries := make([]byte, 64<<10)
	for _, m := range privateMapping.FindAllStringSubmatch(mappings, -1) {
		start, end := hexadecimal(m[1]), hexadecimal(m[2])
		first, _ := slices.BinarySearch(blocks, start/blockSize)
		last, _ := slices.BinarySearch(blocks, (end-1)/blockSize+1)
		near := blocks[first:last]
		for page := start / size; page < end/size && len(near) > 0 && end-start <= mostMapped; {
			n, _ := pagemap.ReadAt(entries[:min(uint64(len(entries)), 8*(end/size-page))], int64(8*page))
			if n < 8 {
				break
			}
			for at := 0; at+8 <= n; at, page = at+8, page+1 {
				entry := word(entries, at)
				if entry&(pagePresent|pageOfFile) != pagePresent || forked && entry&pageExclusive == 0 {
					continue
				}
				for len(near) > 1 && 2*(page*size/blockSize) > near[0]+near[1] {
					near = near[1:]
				}
				held[faults[near[0]]] += int64(size)
			}
		}
	}
}

func (s *Sampler) addHeld(n *namer) {
	n.add(s.timelines.join(n.all(s.table, s.held), forFaults, func(named, []place) bool { return false }))
	if slices.ContainsFunc(s.events, func(e *events) bool { return e.userOnly }) {
		n.Comments = append(n.Comments, "pages that the kernel touched first, as in a read, go to their neighbours; kernel.perf_event_paranoid=1 would show them")
	}
}
