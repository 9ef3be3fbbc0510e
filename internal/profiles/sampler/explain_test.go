package sampler

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/profiles"
)

// memoryOf has the given words at the given addresses, and zeros between them.
func memoryOf(size int, words map[int][]uint64) []byte {
	b := make([]byte, size)
	for at, some := range words {
		for i, w := range some {
			binary.NativeEndian.PutUint64(b[at+8*i:], w)
		}
	}
	return b
}

// stackOf takes "name file" for each function, innermost first.
func stackOf(functions ...string) (stack []place) {
	for _, f := range functions {
		name, file, _ := strings.Cut(f, " ")
		stack = append(stack, place{function: function{name: name, file: file}})
	}
	return stack
}

func TestOnlyResidentPagesAreChargedToTheNearestFault(t *testing.T) {
	size := os.Getpagesize()
	entries := map[int][]uint64{}
	for block, entry := range map[int]uint64{
		1: pagePresent | pageExclusive, 2: pagePresent, // shared with a parent, and never sampled
		5: pagePresent | pageExclusive, 6: pagePresent | pageOfFile, 9: pagePresent | pageExclusive,
	} {
		entries[8*block*blockSize/size] = slices.Repeat([]uint64{entry}, blockSize/size)
	}
	faults := map[uint64]sighting{1: {chain: "cache"}, 6: {chain: "leak"}, 7: {chain: "freed"}, 12: {chain: "unmapped"}}
	const mappings = "10000-80000 rw-p 0 00:00 0\n90000-a0000 rw-p 0 00:00 0\n"
	for forked, cache := range map[bool]int64{false: 2 * blockSize, true: blockSize} {
		held := map[sighting]int64{}
		chargePages(held, faults, mappings, bytes.NewReader(memoryOf(1<<16, entries)), forked)
		if want := map[sighting]int64{{chain: "cache"}: cache, {chain: "leak"}: blockSize}; !maps.Equal(held, want) {
			t.Errorf("forked %v: got %v", forked, held)
		}
	}
}

func TestFaultsCountBeforeTheWindowButNotAfterIt(t *testing.T) {
	fault := func(at, address int) []byte {
		return record(recordFault, 0, [2]int{1, 1}, at, address, 1, 0x1000+at, 0)
	}
	table := newTable()
	table.from, table.to = 10, 100
	table.add([][]byte{
		record(recordMmap, 0, [2]int{1, 1}, 0x1000, 0x100, 0, "/bin/server", 1),
		fault(2, blockSize), fault(3, 2*blockSize), fault(20, 2*blockSize+8), fault(100, blockSize),
		record(recordFork, 0, [2]int{2, 1}, [2]int{2, 1}, 30),
	})
	at := func(block uint64) uint64 {
		return table.frames[half([]byte(table.processes[1].faults[block].chain), 0)].at
	}
	if at(1) != 2 || at(2) != 20 || table.processes[2].faults != nil || table.samples != 0 {
		t.Errorf("the blocks' faults are those at %d and %d; the child has %v", at(1), at(2), table.processes[2].faults)
	}
}

func TestFramePointersAreFoundAmongTheRemainsOfEarlierCalls(t *testing.T) {
	const sp, code = 0x700000, 0x100000
	p := &process{mappings: []mapping{{code, code + 0x1000, 0, "/bin/server"}}}
	stack := memoryOf(512, map[int][]uint64{
		0: {sp + 32, code + 1}, 32: {sp + 16, code + 2}, // it turns back
		64: {sp + 128, 7}, // no return address
		96: {sp + 128, code + 3}, 128: {sp + 256, code + 4}, 256: {0, code + 5},
	})
	if got := callers(p, sp, stack); !slices.Equal(got, []uint64{code + 3, code + 4, code + 5}) {
		t.Errorf("%x", got)
	}
}

func TestGoroutinesAreFoundWithoutSymbolsInEitherLayout(t *testing.T) {
	const parked, calling, running, code = 0x1000, 0x1100, 0x1200, 0x100000
	for _, bp := range []int{gBP, gOlderBP} {
		g := &goroutines{process: &process{}, memory: bytes.NewReader(memoryOf(0x4000, map[int][]uint64{
			0x100:  {1 << 40, 3, 4, 0x300, 3, 4, 0x200, 4, 4}, // two other slices come first
			0x200:  {parked, calling, running, 1 << 50},
			0x300:  {parked, 0x400, 0x400},
			parked: {0x2000, 0x2800}, parked + gSP: {0x2100, code, parked}, parked + bp: {0x2110},
			0x2110: {0x2140, code + 1}, 0x2140: {0x2140, code + 2}, // a loop
			calling: {0x3000, 0x3800}, calling + gSP: {0x3100, code + 3, calling}, calling + bp: {0x3110, 0x3100},
			0x3110:  {0, code + 4},
			running: {0x3800, 0x4000}, running + gSP: {0, code, running},
		}))}
		if g.find(0x100, 48) || !g.find(0x100, 72) {
			t.Fatalf("allgs is at %#x", g.all)
		}
		var got string
		for _, b := range g.blocked() {
			got += fmt.Sprintf("%s %x; ", b.kind, b.chain)
		}
		if got != "off thread [100000 100001 100002]; in syscall [100003 100004]; " {
			t.Error(got)
		}
	}
}

func TestAThreadDumpGivesOnlyWhatIsBlocked(t *testing.T) {
	thread := func(state string, frames ...string) string {
		return "\"a\" #1\n   java.lang.Thread.State: " + state + "\n\tat " + strings.Join(frames, "\n\t- locked <0x1>\n\tat ") + "\n\n"
	}
	got := ""
	for _, b := range parseThreads("0\n\n" + thread("RUNNABLE", "a.B.work(B.java:1)") + "\"VM Thread\" runnable\n\n" +
		thread("BLOCKED (on object monitor)", "a.B$C.get(B.java:2)", "a.B$$Lambda$1/0x07.run(Unknown Source)") +
		thread("RUNNABLE", "java.io.FileDescriptor.sync(java.base@17/Native Method)")) {
		got += b.kind
		for _, f := range b.frames {
			got += " " + f.name
		}
		got += "; "
	}
	if got != "[lock] a.B$C.get a.B$$Lambda.run; in native java.io.FileDescriptor.sync; " {
		t.Error(got)
	}
}

func TestWaitsAreToldFromIdling(t *testing.T) {
	const park, python = "runtime.gopark", " /usr/lib/python3.12/"
	for _, c := range []struct {
		seen, want string
		stack      []string
	}{
		{offThread, profiles.Sleep, []string{park, "time.Sleep", "main.retry"}},
		{offThread, profiles.Lock, []string{park, "runtime.selectgo", "database/sql.(*DB).conn", "main.list"}},
		{offThread, "", []string{park, "runtime.chanrecv", "main.list"}},
		{offThread, idle, []string{park, "net.(*netFD).Read", "net/http.(*conn).serve"}},
		{offThread, idle, []string{park, "net.(*netFD).accept", "main.main"}},
		{offThread, idle, []string{"runtime.asyncPreempt2", "main.hash"}},
		{offThread, idle, []string{"syscall.Syscall", "os.(*File).Sync", "main.save"}},
		{inSyscall, profiles.Disk, []string{"syscall.Syscall", "os.(*File).Sync", "main.save"}},
		{profiles.Lock, profiles.Sleep, []string{"java.lang.Thread.sleep a.class", "shop.Cart.add a.class"}},
		{profiles.Lock, idle, []string{"java.util.concurrent.ThreadPoolExecutor.getTask a.class", "org.apache.Worker.run a.class"}},
		{profiles.Lock, profiles.Lock, []string{"java.util.concurrent.locks.LockSupport.parkNanos a.class", "java.util.concurrent.SynchronousQueue.poll a.class", "a.Pool.get a.class"}},
		{inNative, idle, []string{"a.Zip.inflate a.class"}},
		{polling, idle, []string{"epoll_pwait", "uv_run"}},
		{polling, profiles.Child, []string{"epoll_pwait", "node::SyncProcessRunner::Run"}},
		{profiles.Lock, idle, []string{"_worker" + python + "concurrent/futures/thread.py"}},
		{profiles.Network, idle, []string{"readinto" + python + "socket.py", "handle_one_request" + python + "http/server.py"}},
		{profiles.Network, profiles.Network, []string{"readinto" + python + "socket.py", "_read_status" + python + "http/client.py"}},
		{profiles.Lock, idle, []string{"__futex_abstimed_wait_common", "tpool::thread_pool_generic::get_task", "start_thread"}},
		{profiles.Lock, idle, nil},
	} {
		if got := classify(c.seen, stackOf(c.stack...)); got != c.want {
			t.Errorf("%q seen as %q: got %q, want %q", c.stack, c.seen, got, c.want)
		}
	}
}

func TestAStackThatIsBlockedBeforeAndAfterTheWindowIsIdle(t *testing.T) {
	s := &Sampler{Config: Config{Explain: true}, table: newTable(), timelines: &timelines{resting: map[string]bool{}}}
	s.waits = newWaits(s)
	s.waits.looks, s.waits.covered = 2, 20
	for name, phases := range map[string][]phase{"worker": {before, during, after}, "backlog": {during, after}, "warm-up": {before}} {
		for _, when := range phases {
			seen := s.table.sighting(nil, 0, 0, []frame{{name: name}})
			seen.kind = profiles.Lock
			s.waits.seen[when][seen] = 30
		}
	}
	byKind, _ := s.Profiles()
	p := byKind[profiles.Wait]
	if len(byKind) != 1 || p.CheckValid() != nil || p.Period != 10 || len(p.Sample) != 1 || p.Sample[0].Value[1] != 30 ||
		p.Function[0].Name != profiles.Lock || p.Function[1].Name != "backlog" {
		t.Error(byKind)
	}
}

func TestPythonsSightingsTakeTheirStacksFromTheTimeline(t *testing.T) {
	const ms = time.Millisecond
	event := func(ph, name, file string, ts int) string {
		return fmt.Sprintf(`{"args":{"filename":%q,"line":1},"name":%q,"ph":%q,"tid":140000,"ts":%d},`, file, name, ph, 1000*ts)
	}
	swap := func(from, to string, ts int) string { return event("E", from, "a.py", ts) + event("B", to, "a.py", ts) }
	line := &timeline{}
	line.follow([][]byte{
		record(recordFork, 0, [2]int{5, 5}, [2]int{4, 5}, int(900*ms)), record(recordSwitch, 0, [2]int{5, 4}, int(901*ms)), // a launcher's thread
		record(recordComm, miscExec, [2]int{5, 5}, "py-spy", int(950*ms)),
		record(recordFork, 0, [2]int{5, 5}, [2]int{6, 5}, int(1000*ms)),
	})
	for _, at := range []time.Duration{1000, 1100, 1200, 1205, 1400} {
		line.follow([][]byte{
			record(recordSwitch, 0, [2]int{5, 6}, int(at*ms)), record(recordSwitch, miscSwitchOut, [2]int{5, 6}, int(at*ms+1)),
			record(recordSwitch, 0, [2]int{5, 5}, int((at+2)*ms)),
		})
	}
	// Each is stamped 2 ms after it was taken, and the file is cut short.
	line.threads = line.parse(strings.NewReader("[" + event("B", "thread (7): Main", "", 2) + event("B", "load", "a.py", 2) +
		swap("load", "serve", 102) + swap("serve", "leak", 202) + swap("leak", "serve", 207) + event("E", "serve", "a.py", 402) + `{"ar`))
	p := &process{pid: 7}
	lines := &timelines{byProcess: map[*process]*timeline{p: line}, step: 5 * ms, resting: map[string]bool{"serve a.py\n": true}}
	var all []named
	for _, at := range []time.Duration{1010, 1110, 1200, 1300} {
		all = append(all, named{sighting: sighting{python: p, thread: 7, at: at * ms}})
	}
	all = append(all, named{sighting: sighting{chain: "other", python: p, thread: 7, at: 1310 * ms}, stack: stackOf("interpreter")})
	var got []string
	for _, one := range lines.join(all, forFaults, func(named, []place) bool { return false }) {
		got = append(got, one.stack[0].name)
	}
	if fmt.Sprint(got) != "[load leak leak leak interpreter]" {
		t.Error(got)
	}
}

func TestAnOlderPythonsThreadsAreFoundByTheirDescriptors(t *testing.T) {
	line := &timeline{threads: map[int][]change{0x10000: {{at: 1}}, 0x20000: {{at: 2}}}}
	p := &process{pid: 7, descriptors: map[int]uint64{7: 0x102e0, 8: 0x202e0, 9: 0x302e0}}
	if got := fmt.Sprint(line.changesOf(p, 7), line.changesOf(p, 8), line.changesOf(p, 9), line.changesOf(p, 10)); got != "[{1 []}] [{2 []}] [] []" {
		t.Error(got)
	}
	for file, want := range map[string]bool{
		"/usr/bin/python2.7": true, "/lib/libpython3.10.so.1.0": true, "/bin/python3.6m": true, "/bin/python3.11": false, "/python3.9/bin/python3.13t": false,
	} {
		if olderPython.MatchString(file) != want {
			t.Errorf("%s is older: %v", file, !want)
		}
	}
}
