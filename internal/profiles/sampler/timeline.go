package sampler

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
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
	mostLag   = 5 * time.Millisecond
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
	zero    time.Duration    // from which py-spy counts, on the samples' clock
	sampler int              // its thread that takes the samples
	woken   []time.Duration  // the times at which that thread got a core
	threads map[int][]change // by the kernel's id, or before Python 3.11 by the address of the thread's descriptor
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

// record starts py-spy, and has the kernel report on our clock when that samples.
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
	for ; ctx.Err() == nil; clock.Sleep(ctx, drainEvery) {
		line.follow(e.read(nil))
	}
	line.follow(e.read(nil))
}

// follow takes the records of py-spy's own threads. It counts time from just before it makes the one that samples.
func (line *timeline) follow(records [][]byte) {
	slices.SortStableFunc(records, byTime)
	for _, r := range records {
		switch kind, misc := half(r, 0), binary.NativeEndian.Uint16(r[4:]); {
		case kind == recordComm && misc&miscExec != 0: // the threads so far were a launcher's, such as the one that enters a view
			line.zero, line.sampler, line.woken = 0, 0, nil
		case kind == recordFork && half(r, 8) == half(r, 12) && line.zero == 0:
			line.zero, line.sampler = timeOf(r), half(r, 16)
		case kind == recordSwitch && half(r, 12) == line.sampler && misc&miscSwitchOut == 0:
			line.woken = append(line.woken, timeOf(r))
		}
	}
}

// taken is when the sample with that stamp was taken. Another thread stamps it, often a millisecond later.
// A py-spy that has fallen behind takes sample after sample without a pause, and then the stamp is nearer.
func (line *timeline) taken(stamp time.Duration) time.Duration {
	if i, _ := slices.BinarySearch(line.woken, line.zero+stamp+1); i > 0 {
		return max(line.woken[i-1], line.zero+stamp-mostLag)
	}
	return line.zero + stamp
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
				line.threads = line.parse(bufio.NewReader(f))
				_ = f.Close()
			}
		})
	}
	all.Wait()
}

// parse reads Chrome's trace format, in which frames begin and end. Each thread's outermost has its id, if py-spy knows that.
func (line *timeline) parse(r io.Reader) map[int][]change {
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
		changes, at := threads[ids[event.Tid]], line.taken(event.Ts*time.Microsecond)
		if len(changes) == 0 {
			changes = []change{{at: at}}
		} else if last := changes[len(changes)-1]; at > last.at {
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
