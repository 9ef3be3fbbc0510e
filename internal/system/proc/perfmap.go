package proc

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// perfMapList, in a cage's scratch folder, lists the processes that may leave files in /tmp.
const perfMapList = ".perf-maps"

// PerfMap is where Node and the JVM write the names of the code that they compile, whatever TMPDIR says.
func PerfMap(pid int) string { return fmt.Sprintf("/tmp/perf-%d.map", pid) }

// TrackPerfMap has a process's perf map removed with the cage, and with it the socket by which a JVM was asked for one,
// and the logs that V8 has begun in any of dirs.
func TrackPerfMap(c Cage, pid int, dirs ...string) {
	if f, err := os.OpenFile(filepath.Join(c.Scratch(), perfMapList), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		fmt.Fprintln(f, strings.Join(append([]string{strconv.Itoa(pid)}, dirs...), "\x00"))
		_ = f.Close() // a full disk is reported by whatever is stored next
	}
}

// removePerfMaps comes after the processes have ended.
func removePerfMaps(scratch string) {
	list, _ := os.ReadFile(filepath.Join(scratch, perfMapList))
	for line := range strings.SplitSeq(string(list), "\n") {
		fields := strings.Split(line, "\x00")
		// After a crash the id may be another program's by now.
		if pid, err := strconv.Atoi(fields[0]); err == nil && scratch != "" && !isRunning(pid) {
			_ = os.Remove(PerfMap(pid))
			_ = os.Remove(fmt.Sprintf("/tmp/.java_pid%d", pid))
			for _, dir := range fields[1:] {
				RemoveV8Logs(dir, pid)
			}
		}
	}
}

// RemoveV8Logs removes the file that recent versions of Node open for each isolate once they are asked for a perf map.
// The flags that would put it elsewhere are not allowed in NODE_OPTIONS.
func RemoveV8Logs(dir string, pid int) {
	names, _ := fs.Glob(os.DirFS(dir), fmt.Sprintf("isolate-0x*-%d-v8.log", pid))
	for _, name := range names {
		_ = os.Remove(filepath.Join(dir, name))
	}
}

// isRunning is false for a zombie, which has no program.
func isRunning(pid int) bool {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return !os.IsNotExist(err)
}
