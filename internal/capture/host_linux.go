package capture

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// statTick is the unit of /proc/stat, whatever the kernel's own tick.
const statTick = 10 * time.Millisecond

// hostTimes is the idle time of the cores that this process may use, and its own CPU time. Both are zero if either is unknown.
func hostTimes() (idle, own time.Duration) {
	var cores unix.CPUSet
	var usage unix.Rusage
	stat, err := os.ReadFile("/proc/stat")
	if err != nil || unix.SchedGetaffinity(0, &cores) != nil || unix.Getrusage(unix.RUSAGE_SELF, &usage) != nil {
		return 0, 0
	}
	found := 0
	for line := range strings.Lines(string(stat)) {
		if !strings.HasPrefix(line, "cpu") {
			break
		}
		fields := strings.Fields(line)
		core, err := strconv.Atoi(strings.TrimPrefix(fields[0], "cpu"))
		if err != nil || len(fields) < 6 || !cores.IsSet(core) {
			continue
		}
		found++
		for _, field := range fields[4:6] { // idle and iowait
			ticks, _ := strconv.ParseInt(field, 10, 64)
			idle += time.Duration(ticks) * statTick
		}
	}
	if found != cores.Count() { // a container may renumber them
		return 0, 0
	}
	return idle, time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
