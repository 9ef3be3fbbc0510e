package sampler

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/system/clock"
)

const (
	// mostTimelines bounds the helpers of a member that starts Python again and again.
	mostTimelines = 32
	// A process is followed once it has lived for scanEvery. That passes over forks that are about to exec.
	scanEvery = 20 * time.Millisecond
)

// timelines has a py-spy for each Python process from its start, since memory is often taken then.
type timelines struct {
	*Sampler
	end       context.CancelFunc
	scanning  sync.WaitGroup
	byProcess map[*process]*timeline
	step      time.Duration   // between py-spy's samples
	resting   map[string]bool // the descriptions of the stacks in which threads idle
}

// A timeline is the stacks of one process's threads.
type timeline struct {
	spy
	zero    time.Duration // from which py-spy counts, on the samples' clock
	threads map[int][]change
}

// A change is a stack that py-spy saw at that time, and at each sample until the next change.
type change struct {
	at    time.Duration
	stack []place
}

func followPythons(s *Sampler) *timelines {
	ctx, cancel := context.WithCancel(context.Background())
	t := &timelines{Sampler: s, end: cancel, byProcess: map[*process]*timeline{}, step: time.Second / spyRate * (s.period / usualPeriod)}
	t.resting = map[string]bool{}
	if _, err := exec.LookPath("py-spy"); err != nil {
		return t // the CPU profile says so
	}
	t.scanning.Go(func() {
		var last []*process
		for ; ctx.Err() == nil; clock.Sleep(ctx, scanEvery) {
			pythons := s.living(func(p *process) bool { return p.python })
			for _, p := range pythons {
				if t.byProcess[p] == nil && slices.Contains(last, p) && len(t.byProcess) < mostTimelines {
					line, file := &timeline{}, filepath.Join(s.Cage.Scratch(), fmt.Sprintf(".timeline.%d.%d", p.pid, len(t.byProcess)))
					t.byProcess[p] = line
					t.scanning.Go(func() { t.record(ctx, line, p.pid, file) })
				}
			}
			last = pythons
		}
	})
	return t
}

// record starts py-spy. That counts time from just before it makes its first thread, which the kernel reports on our clock.
func (t *timelines) record(ctx context.Context, line *timeline, pid int, file string) {
	runtime.LockOSThread() // the helper inherits the events from this thread, which ends with the function
	e, err := openEvents(followHelper, t.period)
	if err != nil {
		return
	}
	defer e.close()
	h, err := t.help(filepath.Base(file)[1:], pid, "py-spy", "record", "--pid", strconv.Itoa(pid), "--idle", "--threads", "--nonblocking",
		"--full-filenames", "--function", "--rate", strconv.Itoa(max(1, int(time.Second/t.step))), "--format", "chrometrace", "--output", file)
	if err != nil {
		return
	}
	line.spy = spy{h, file}
	select {
	case <-h.spoke:
	case <-h.Done():
	case <-ctx.Done():
	}
	for _, r := range e.read(nil) {
		if half(r, 0) == recordFork && half(r, 8) == half(r, 12) && (line.zero == 0 || timeOf(r) < line.zero) {
			line.zero = timeOf(r)
		}
	}
	e.close()
	<-ctx.Done()
}

// stop has py-spy write what it has, and reads that.
func (t *timelines) stop(ctx context.Context) {
	t.end()
	t.scanning.Wait()
	var all sync.WaitGroup
	for _, line := range t.byProcess {
		if line.helper == nil || line.zero == 0 {
			continue
		}
		all.Go(func() {
			line.stop(ctx)
			if f, err := os.Open(line.file); err == nil { // or else the interpreter's stacks stay
				line.threads = parseTimeline(bufio.NewReader(f), line.zero)
				_ = f.Close()
			}
		})
	}
	all.Wait()
}

// parseTimeline reads Chrome's trace format, in which frames begin and end. Each thread's outermost has its id, if py-spy knows that.
func parseTimeline(r io.Reader, zero time.Duration) map[int][]change {
	const oneSample = 100 * time.Microsecond // its events are stamped one by one
	threads, ids := map[int][]change{}, map[uint64]int{}
	decoder := json.NewDecoder(r)
	_, _ = decoder.Token()
	for count := 0; count < 10*mostTimes && decoder.More(); count++ {
		var event struct {
			Name, Ph string
			Tid      uint64
			Ts       time.Duration
			Args     struct {
				Filename string
				Line     int
			}
		}
		if decoder.Decode(&event) != nil {
			break
		}
		if name, ok := strings.CutPrefix(event.Name, "thread ("); ok && event.Args.Filename == "" {
			id, _, _ := strings.Cut(name, ")")
			if n, err := strconv.ParseInt(id, 0, 64); err == nil && event.Ph == "B" {
				ids[event.Tid] = int(n)
			}
			continue
		}
		changes, at := threads[ids[event.Tid]], zero+event.Ts*time.Microsecond
		if len(changes) == 0 {
			changes = []change{{at: at}}
		} else if last := changes[len(changes)-1]; at-last.at > oneSample {
			changes = append(changes, change{at, last.stack})
		}
		last := &changes[len(changes)-1]
		if event.Ph == "B" {
			last.stack = slices.Concat([]place{{function: function{event.Name, event.Args.Filename, event.Args.Line}}}, last.stack)
		} else if len(last.stack) > 0 {
			last.stack = last.stack[1:]
		}
		threads[ids[event.Tid]] = changes
	}
	return threads
}

// around returns the stacks that py-spy saw on either side of a sighting. It is sure of the first if it saw
// that within the given time, or on both sides.
func (t *timelines) around(s sighting, within time.Duration) (stacks [][]place, sure bool) {
	line := t.byProcess[s.python]
	if line == nil {
		return nil, false
	}
	changes := line.threads[s.thread]
	if len(line.threads) == 1 && s.thread == s.python.pid { // py-spy may know it by another id
		changes = slices.Collect(maps.Values(line.threads))[0]
	}
	i := sort.Search(len(changes), func(i int) bool { return changes[i].at > s.at })
	if i == 0 || i == len(changes) {
		return nil, false
	}
	last, next := changes[i-1], changes[i]
	switch since, until := s.at-last.at, next.at-s.at; {
	case until > 3*t.step:
		return [][]place{last.stack}, true
	case until < since && until <= within:
		return [][]place{next.stack, last.stack}, true
	default:
		return [][]place{last.stack, next.stack}, since <= within
	}
}

// findResting notes the stacks under which a thread was found idle.
func (t *timelines) findResting(waits []named, isIdle func(named, []place) bool) {
	for _, one := range waits {
		// Kinds that are idle under any stack say nothing of one that was seen only in passing.
		around, sure := t.around(one.sighting, 0)
		if len(around) > 0 && isIdle(one, around[0]) && (sure || one.kind != polling && one.kind != idle) {
			t.resting[describe(around[0])] = true
		}
	}
}

// join gives Python's sightings their functions, and drops those that are next to a stack for which isIdle holds.
// Most of what is short falls between py-spy's samples, or is hidden in a stretch of idling. Each such sighting
// takes the stack of the next like it that was not, or else of the last.
func (t *timelines) join(all []named, within time.Duration, isIdle func(named, []place) bool) (joined []named) {
	type likeness struct{ kind, chain string }
	pending := map[likeness][]int{}
	last := map[likeness][]place{}
	for _, one := range all {
		around, sure := t.around(one.sighting, within)
		if slices.ContainsFunc(around, func(stack []place) bool { return len(stack) > 0 && isIdle(one, stack) }) {
			continue
		}
		joined = append(joined, one)
		if one.python == nil {
			continue
		}
		like := likeness{one.kind, one.chain}
		pending[like] = append(pending[like], len(joined)-1)
		if sure && len(around[0]) > 0 && !t.resting[describe(around[0])] {
			for _, i := range pending[like] {
				joined[i].stack = around[0]
			}
			pending[like], last[like] = nil, around[0]
		}
	}
	for like, rest := range pending {
		for _, i := range rest {
			if last[like] != nil {
				joined[i].stack = last[like]
			}
		}
	}
	return joined
}
