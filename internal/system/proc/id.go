package proc

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

// A cage's id names its cgroup and its scratch folder, and marks its processes. It is
// perfcage-PID-START-REALM-RANDOM: the owner's pid and start time, which together are never used
// again, and a hash of the host and namespaces in which they mean that process.
var idPattern = regexp.MustCompile(`^perfcage-([1-9][0-9]{0,8})-([0-9a-z]+)-([0-9a-z]+)-[0-9a-z]{6}$`)

func newID() string {
	self, _ := inspect(os.Getpid()) // without /proc the start is zero, and the pid alone must do
	return fmt.Sprintf("perfcage-%d-%s-%s-%s", os.Getpid(),
		strconv.FormatUint(self.start, 36), hostHash(), strings.ToLower(rand.Text()[:6]))
}

func hostHash() string {
	host, _ := os.Hostname()
	pids, _ := os.Readlink("/proc/self/ns/pid")
	clock, _ := os.Readlink("/proc/self/ns/time")
	return strconv.FormatUint(uint64(hash(host+pids+clock)), 36)
}

func hash(s string) uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(s))
	return h.Sum32()
}

// abandoned reports whether id is a cage's whose owner is provably dead. Any doubt is a no.
func abandoned(id string) bool {
	match := idPattern.FindStringSubmatch(id)
	if match == nil || match[3] != hostHash() {
		return false
	}
	pid, _ := strconv.Atoi(match[1])
	if errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return true
	}
	owner, ok := inspect(pid)
	return ok && (owner.dead || (match[2] != "0" && strconv.FormatUint(owner.start, 36) != match[2]))
}
