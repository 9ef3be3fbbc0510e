package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// perfMapList, in a cage's scratch folder, lists the processes that may leave files in /tmp.
const perfMapList = ".perf-maps"

// PerfMap is where Node and the JVM write the names of the code that they compile, whatever TMPDIR says.
func PerfMap(pid int) string { return fmt.Sprintf("/tmp/perf-%d.map", pid) }

// TrackPerfMap has a process's perf map removed with the cage, and with it the socket by which a JVM was asked for one.
func TrackPerfMap(c Cage, pid int) {
	if f, err := os.OpenFile(filepath.Join(c.Scratch(), perfMapList), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(f, pid)
		_ = f.Close() // a full disk is reported by whatever is stored next
	}
}

// removePerfMaps comes after the processes have ended.
func removePerfMaps(scratch string) {
	list, _ := os.ReadFile(filepath.Join(scratch, perfMapList))
	for word := range strings.FieldsSeq(string(list)) {
		// After a crash the id may be another program's by now.
		if pid, err := strconv.Atoi(word); err == nil && scratch != "" && !isRunning(pid) {
			_ = os.Remove(PerfMap(pid))
			_ = os.Remove(fmt.Sprintf("/tmp/.java_pid%d", pid))
		}
	}
}

// isRunning is false for a zombie, which has no program.
func isRunning(pid int) bool {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return !os.IsNotExist(err)
}
