package sampler

import (
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/profiles"
)

// Beside the kinds of wait that a profile has, there are those that its functions must settle.
const (
	idle      = "idle"
	polling   = "polling"    // on several descriptors, as an event loop does
	offThread = "off thread" // a goroutine that is parked, preempted or ended
	inSyscall = "in syscall" // a goroutine
	inNative  = "in native"  // a JVM's thread, which calls itself runnable whatever it does there
)

// describe gives a line to each function, innermost first: its name, a space and its file.
func describe(stack []place) string {
	var b strings.Builder
	for _, f := range stack {
		b.WriteString(f.name + " " + f.file + "\n")
	}
	return b.String()
}

// A rule gives a stack its kind if its description matches, and if it was seen as one of from, where there are any.
type rule struct {
	kind    string
	matches *regexp.Regexp
	from    []string
}

func when(kind, pattern string, from ...string) rule {
	return rule{kind, regexp.MustCompile("(?m)" + pattern), from}
}

// The first rule that matches holds. \A is the innermost function, and ^ any.
var rules = []rule{
	// Go.
	when(idle, `^net/http/pprof\.|^net\.\(\*netFD\)\.accept |^os/signal\.`),
	when(profiles.Sleep, `^time\.Sleep `, offThread),
	when(profiles.Lock, `^(internal/)?sync\.\(\*(RW)?Mutex\)|^sync\.\(\*Cond\)|/semaphore\.|^database/sql\.\(\*DB\)\.conn |/puddle\S*\.[aA]cquire `, offThread),
	when(profiles.Child, `^os/exec\.|^os\.\(\*Process\)`),
	when(profiles.Network, `^net\.|^net/http\.\(\*(persistConn|http2ClientConn)\)\.[rR]oundTrip |/grpc/internal/transport\.\S*waitOnHeader `, offThread, inSyscall),
	when(profiles.Disk, `^os\.|^syscall\.(Fsync|Fdatasync|Pwrite|Pread) |/unix\.(Fsync|Fdatasync|Msync) `, inSyscall),

	// The JVM.
	when(idle, `\.(ThreadPoolExecutor\.getTask|ForkJoinPool\.awaitWork|ReferenceQueue\.remove|SelectorImpl\.lockAndDoSelect|Net\.accept|NioSocketImpl\.accept) `),
	when(idle, `^org\.eclipse\.jetty\.\S*\.(idleJobPoll|reservedWait) `),
	when(profiles.Sleep, `^java\.lang\.Thread\.sleep|LockSupport\.parkNanos .*\n(?:[^j]|j[^ad])`),
	when(profiles.Child, `^java\.lang\.Process(Impl|Builder)?[.$]`),
	when(idle, `^sun\.nio\.ch\.SocketDispatcher\.(write|close)`, inNative), // which seldom block
	when(profiles.Network, `^(sun\.nio\.ch\.(Net|SocketDispatcher)|java\.net\.\w+)\.`, inNative),
	when(profiles.Disk, `\A(java\.io\.\w*File\w*|sun\.nio\.ch\.\w*FileDispatcherImpl|sun\.nio\.fs\.\w+)\.`, inNative),

	// Node.
	when(profiles.Child, `^node::SyncProcessRunner::`),
	when(idle, `^(uv_cond_wait|uv_sem_wait|node::\S*(TaskQueue|WorkerThread)\S*) `, profiles.Lock),

	// MariaDB's pool for background work, which grows under load.
	when(idle, `^tpool::thread_pool_generic::`, profiles.Lock),

	// Python.
	when(profiles.Child, `/lib/python[^/]*/subprocess\.py$`, profiles.Network, polling, profiles.Sleep, ""),
	when(idle, `\A_worker .*/concurrent/futures/thread\.py$|^_shutdown .*/threading\.py$`, profiles.Lock),
	when(idle, `\Await .*/threading\.py\n(get .*/queue\.py\n)?(run|handler_thread) .*/(anyio|waitress|cheroot)/`, profiles.Lock),
	when(idle, `\A\S+ .*/(selectors\.py\n\S+ .*/(socketserver\.py|asyncio/|gunicorn/)|gunicorn/(arbiter|workers/\w+|http/unreader)\.py)`, profiles.Network),
	when(idle, `\A(accept .*/socket\.py|readinto .*/socket\.py\n(handle_one_request|handle) )`, profiles.Network),
}

var javaPlatform = regexp.MustCompile(`^(java|javax|jdk|sun|com\.sun)\.`)

// classify says what a stack waits for, given what it was seen as: a kind of wait, idle, or nothing if that is unknown.
func classify(seen string, stack []place) string {
	isOwn := func(f place) bool {
		if strings.HasSuffix(f.file, ".class") {
			return !javaPlatform.MatchString(f.name)
		}
		return !profiles.IsStandard(f.name) || seen != offThread && seen != inSyscall
	}
	if !slices.ContainsFunc(stack, isOwn) || seen == idle || seen == offThread && stack[0].name != "runtime.gopark" {
		return idle
	}
	text := describe(stack)
	for _, r := range rules {
		if (r.from == nil || slices.Contains(r.from, seen)) && r.matches.MatchString(text) {
			return r.kind
		}
	}
	switch seen {
	case polling, inNative:
		return idle
	case offThread, inSyscall:
		return ""
	}
	return seen
}

// addTo leaves out what is idle, and ends each stack in what it waits for.
func (w *waits) addTo(n *namer) {
	const both = 1<<before | 1<<after
	resting := map[string]int{} // a bit for each phase
	for _, when := range []phase{before, after} {
		for _, one := range n.all(w.table, w.seen[when]) {
			if around, _ := w.timelines.around(one.sighting, forWaits); len(around) > 0 {
				one.stack = around[0]
			}
			key := one.kind + describe(one.stack)
			resting[key] |= 1 << when
			if resting[key] == both {
				w.timelines.resting[describe(one.stack)] = true
			}
		}
	}
	kinds := map[string]string{}
	kindOf := func(one named, stack []place) string {
		key := one.kind + describe(stack)
		if _, known := kinds[key]; !known {
			kinds[key] = classify(one.kind, stack)
			if resting[key] == both {
				kinds[key] = idle
			}
		}
		return kinds[key]
	}
	all := n.all(w.table, w.seen[during])
	isIdle := func(one named, stack []place) bool { return kindOf(one, stack) == idle }
	w.timelines.findResting(all, isIdle)
	all = w.timelines.join(all, forWaits, isIdle)
	var kept []named
	for _, one := range all {
		switch kind := kindOf(one, one.stack); kind {
		case idle:
			continue
		case profiles.Sleep, profiles.Lock, profiles.Disk, profiles.Network, profiles.Child:
			one.stack = slices.Concat([]place{{function: function{name: kind}}}, one.stack)
		}
		kept = append(kept, one)
	}
	n.add(kept)
}
