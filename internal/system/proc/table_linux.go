package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of times in /proc, whatever the kernel's own clock rate.
const tick = 10 * time.Millisecond

// allPids lists every process, in ascending order.
func allPids() []int {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close() //nolint:errcheck // nothing was written
	names, _ := dir.Readdirnames(-1)
	var pids []int
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

// procFile is empty for a process that is gone or not ours to read.
func procFile(pid int, name string) []byte {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return content
}

func inspect(pid int) (task, bool) {
	stat := procFile(pid, "stat")
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])) // the name may hold anything
	if len(fields) < 20 {
		return task{}, false
	}
	number := func(column int) int64 { // numbered as in proc(5)
		n, _ := strconv.ParseInt(fields[column-3], 10, 64)
		return n
	}
	return task{
		pid: pid, parent: int(number(4)), session: int(number(6)), start: uint64(number(22)),
		dead: (fields[0] == "Z" || fields[0] == "X") && number(20) <= 1, // other threads can outlive the first
		cpu:  time.Duration(number(14)+number(15)+number(16)+number(17)) * tick,
	}, true
}

// resident is all of a process's pages, whoever shares them.
func resident(pid int) pages { return readPages(pid, "status", "RssAnon:", "RssShmem:", "RssFile:") }

// proportional divides each page among the processes that share it. It walks the page tables, which is slow.
func proportional(pid int) pages {
	return readPages(pid, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "Pss_File:")
}

func readPages(pid int, file, anonymous, shared, mapped string) pages {
	content := string(procFile(pid, file))
	size := func(key string) (kB int64) {
		_, value, _ := strings.Cut(content, "\n"+key)
		_, _ = fmt.Sscan(value, &kB) // a process that has ended has none
		return kB << 10
	}
	return pages{memory: size(anonymous) + size(shared), cache: size(mapped)}
}

// setInLimits marks a process a second way, for the daemons (nginx, PostgreSQL, Redis) that write their
// title over their environment: with a number in the soft limit on file locks, which is inherited,
// and which Linux has not enforced since 2.4.25.
func (m mark) setInLimits(pid int) {
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: m.number(), Max: unix.RLIM_INFINITY}, nil) // the variable remains
}

const nameBits = 20

func (m mark) number() uint64 {
	cage := uint64(hash(m.cage))<<10 ^ uint64(hash("/"+m.cage))
	return 1<<62 | cage<<nameBits | uint64(hash(m.name))&(1<<nameBits-1)
}

func (m mark) carriedBy(pid int) bool {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil &&
		(limit.Cur == m.number() || (m.name == "" && limit.Cur>>nameBits == m.number()>>nameBits)) {
		return true
	}
	return m.inEnvironment(procFile(pid, "environ"))
}
