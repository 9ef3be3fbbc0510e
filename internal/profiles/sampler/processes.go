package sampler

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/profiles"
	"github.com/perfcage/perfcage/internal/system/view"
)

// The records of perf_event_open(2). Each has a header, and all but a sample end with a time.
const (
	headerSize = 8

	recordMmap, recordLost, recordComm, recordExit, recordFork, recordSample, recordSwitch = 1, 2, 3, 4, 7, 9, 14
	// recordFault is not the kernel's. It marks a sample of a page fault, which has an address before its chain.
	recordFault = 1 << 16

	miscMode, miscKernel, miscExec, miscSwitchOut = 7, 1, 1 << 13, 1 << 13
	// firstContext and above, in a call chain, say whose frames follow.
	firstContext = 1<<64 - 4095
)

const (
	// stackWords are copied with each sample, to find the caller of code that keeps no frame pointer.
	stackWords = 32
	// On arm64 a call leaves its return address in a register, x30, and not on the stack.
	hasLinkRegister, linkRegister = runtime.GOARCH == "arm64", 30
	// Past these, a sample loses its callers and its time, so that memory stays bounded.
	mostStacks, mostTimes = 300_000, 1_000_000
)

// A process lasts from a fork or an exec to the next exec or its exit.
type process struct {
	pid      int
	parent   *process
	mappings []mapping // later ones replace earlier ones
	program  string
	jit      bool // it has code that is in no file
	python   bool
	java     bool
	threads  int  // beside the first
	forked   bool // and so it shares pages with its parent

	faults      map[uint64]sighting // the last in each block of its memory
	descriptors map[int]uint64      // an address within that of each Python thread that was sighted

	mapSize int64  // of its perf map, as last seen; zero if not yet looked at in this batch
	dumps   []byte // the maps that a JVM has written
	// contained says that it has its own root, and its own id there.
	contained bool
	view      *view.View
}

type mapping struct {
	start, end, offset uint64
	file               string
}

// A frame is an offset in a file, an address in a process, or a name.
type frame struct {
	file string
	at   uint64
	in   *process
	// linked marks a caller that the link register suggests. It is none if it lies in the innermost function,
	// whose last call has left it there.
	linked bool
	upTo   int64 // the size of the process's perf map at the time
	name   string
	source string // with line, the place of a name
	line   int
}

// A stack has its innermost frame first.
type stack struct {
	frames []uint32
	python int // the id of its process, if that is an interpreter
	count  int64
	times  []int64
}

// A table follows the processes, and counts the samples that fall in the window.
type table struct {
	from, to, epoch time.Duration // on the samples' clock; zero until known
	onJIT           func(*process)
	view            *view.View
	container       *containerFiles // nil unless its processes are a container's
	programs        heldPrograms

	processes map[int]*process
	threads   map[int]string // what a runtime's own threads do
	frames    []frame
	numbers   map[frame]uint32
	stacks    []*stack
	byFrames  map[string]*stack
	samples   int64
	lost      int64
}

func newTable() *table {
	return &table{processes: map[int]*process{}, threads: map[int]string{}, numbers: map[frame]uint32{}, byFrames: map[string]*stack{},
		programs: heldPrograms{}}
}

func word(b []byte, at int) uint64 { return binary.NativeEndian.Uint64(b[at:]) }
func half(b []byte, at int) int    { return int(binary.NativeEndian.Uint32(b[at:])) }

func cString(b []byte) string {
	b, _, _ = bytes.Cut(b, []byte{0})
	return string(b)
}

func timeOf(record []byte) time.Duration {
	if kind := half(record, 0); kind == recordSample || kind == recordFault {
		return time.Duration(word(record, 16))
	}
	return time.Duration(word(record, len(record)-8))
}

func byTime(a, b []byte) int { return cmp.Compare(timeOf(a), timeOf(b)) }

var (
	pythonFile = regexp.MustCompile(`^(lib)?python[\d.]*[dmt]?(\.so[\d.]*)?$`)
	// The JVM's threads, as far as the kernel keeps their names.
	collectorThread = regexp.MustCompile(`^(GC Thread|G1 |Z(Worker|Driver|Director)|Shenandoah|VM Thread)`)
	compilerThread  = regexp.MustCompile(`^C[12] Compiler`)
)

// add takes records from several CPUs.
func (t *table) add(records [][]byte) {
	slices.SortStableFunc(records, byTime)
	for _, p := range t.processes {
		p.mapSize = 0
	}
	for _, r := range records {
		misc, pid := binary.NativeEndian.Uint16(r[4:]), half(r, 8)
		open := t.from > 0 && timeOf(r) >= t.from && (t.to == 0 || timeOf(r) < t.to)
		if t.isOutsideContainer(r) {
			continue
		}
		switch half(r, 0) {
		case recordSample:
			if p := t.processes[pid]; open && p != nil {
				t.sample(p, r, misc&miscMode == miscKernel)
			}
		case recordFault:
			if p := t.processes[pid]; p != nil && (t.to == 0 || timeOf(r) < t.to) {
				t.fault(p, r)
			}
		case recordLost:
			if open {
				t.lost += int64(word(r, 16))
			}
		case recordMmap:
			t.mapped(t.process(pid), mapping{word(r, 16), word(r, 16) + word(r, 24), word(r, 32), cString(r[40:])})
		case recordFork:
			if parent := t.process(half(r, 12)); parent.pid != pid {
				child := *parent
				child.pid, child.parent = pid, parent
				child.mappings = slices.Clip(parent.mappings)
				child.dumps, child.java, child.threads = nil, false, 0
				child.faults, child.descriptors, child.forked = nil, nil, true
				t.processes[pid] = &child
			} else {
				parent.threads++
			}
		case recordComm:
			switch name, tid := cString(r[16:]), half(r, 12); {
			case misc&miscExec != 0:
				t.processes[pid] = &process{pid: pid, parent: t.process(pid).parent, contained: t.container != nil, view: t.view}
			default:
				t.named(tid, name)
			}
		case recordExit:
			delete(t.threads, half(r, 16))
			// Its first thread need not be its last.
			if p := t.process(pid); p.threads > 0 {
				p.threads--
			} else {
				delete(t.processes, pid)
			}
		}
	}
}

func (t *table) named(thread int, name string) {
	switch {
	case collectorThread.MatchString(name):
		t.threads[thread] = profiles.Collection
	case compilerThread.MatchString(name):
		t.threads[thread] = profiles.Compilation
	}
}

func (t *table) process(pid int) *process {
	if t.processes[pid] == nil {
		t.processes[pid] = &process{pid: pid, contained: t.container != nil, view: t.view}
	}
	return t.processes[pid]
}

func (t *table) mapped(p *process, m mapping) {
	name := filepath.Base(m.file)
	if strings.HasPrefix(m.file, "//anon") || strings.HasPrefix(m.file, "[anon") || strings.HasPrefix(m.file, "/memfd:") {
		if !p.jit {
			p.jit = true
			t.onJIT(p)
		}
		return
	}
	t.container.hold(p.pid, m.file)
	if p.program == "" && t.container == nil {
		t.programs.hold(t.view.Path(m.file))
	}
	p.mappings = append(p.mappings, m)
	p.program = cmp.Or(p.program, m.file)
	p.python = p.python || pythonFile.MatchString(name)
	p.java = p.java || name == "libjvm.so"
}
