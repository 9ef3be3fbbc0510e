package sampler

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

// A container's processes are its engine's children, so nothing can be inherited by them. They are read from /proc
// once they run, and followed from then on among the events of the whole host.

// Expect adds to the environment of a container that is to be profiled.
func (s *Sampler) Expect(env map[string]string) {
	if s.Host.events != nil {
		addOptions(env)
	}
}

// Attach follows the container whose first process is pid.
func (s *Sampler) Attach(pid int) {
	s.drain(func() {
		if s.table.container == nil {
			e, err := openEvents(followHost, s.period)
			if err != nil || pid == 0 {
				s.refused("a container's profile needs root, and an engine on this machine")
				return
			}
			s.events = append(s.events, e)
			s.sampleFaults(hostFaults)
			s.table.container = &containerFiles{open: map[string]*os.File{}}
		}
		namespace := readLink(pid, "ns/mnt")
		dirs, _ := filepath.Glob("/proc/[0-9]*")
		for _, dir := range dirs {
			if other, _ := strconv.Atoi(filepath.Base(dir)); namespace != "" && readLink(other, "ns/mnt") == namespace {
				s.table.enter(other)
			}
		}
	})
}

func readLink(pid int, name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", pid, name)) // it may have ended
	return target
}

func readProc(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // it may have ended
	return string(content)
}

func hexadecimal(s string) uint64 {
	n, _ := strconv.ParseUint(strings.TrimPrefix(s, "0x"), 16, 64) // the kernel wrote it
	return n
}

var codeMapping = regexp.MustCompile(`(?m)^(\w+)-(\w+) ..x. (\w+) \S+ \d+ *(.*)$`)

// enter adds a process that is already running.
func (t *table) enter(pid int) {
	delete(t.processes, pid)
	p := t.process(pid)
	p.program = readLink(pid, "exe")
	for _, m := range codeMapping.FindAllStringSubmatch(readProc(pid, "maps"), -1) {
		t.mapped(p, mapping{hexadecimal(m[1]), hexadecimal(m[2]), hexadecimal(m[3]), cmp.Or(m[4], "//anon")})
	}
	names, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", pid))
	p.threads = max(0, len(names)-1)
	for _, path := range names {
		name, _ := os.ReadFile(path)
		thread, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		t.named(thread, string(name))
	}
}

// isOutsideContainer reports whether a record of the whole host's is about a process outside the container.
func (t *table) isOutsideContainer(record []byte) bool {
	switch kind := half(record, 0); {
	case t.container == nil, kind == recordLost:
		return false
	case kind == recordFork:
		return t.processes[half(record, 12)] == nil
	}
	return t.processes[half(record, 8)] == nil
}

// containerFiles holds a container's programs and libraries open, since they are named after it has gone. Nil holds none.
type containerFiles struct{ open map[string]*os.File }

func (c *containerFiles) hold(pid int, name string) {
	if c != nil && c.open[name] == nil && filepath.IsAbs(name) {
		c.open[name], _ = os.OpenInRoot(fmt.Sprintf("/proc/%d/root", pid), name[1:]) // nil says it
	}
}

// path is where a mapped file can be read. For a container's it is never the host's file of the same name.
func (c *containerFiles) path(in *view.View, name string) string {
	if c == nil {
		return in.Path(name)
	}
	return fmt.Sprint("/proc/self/fd/", int(c.open[name].Fd()))
}

func (c *containerFiles) close() {
	if c != nil {
		for _, file := range c.open {
			_ = file.Close()
		}
	}
}

var innerPid = regexp.MustCompile(`(?m)^NSpid:.*\t(\d+)$`)

// mapPath is empty for a container's process that has ended.
func (p *process) mapPath() string {
	if !p.contained {
		dir, name := filepath.Split(proc.PerfMap(p.pid))
		return filepath.Join(p.view.Path(dir), name)
	}
	if inner := p.ownPid(); inner != 0 {
		return fmt.Sprintf("/proc/%d/root%s", p.pid, proc.PerfMap(inner))
	}
	return ""
}

// ownPid is the id by which a process knows itself, or zero if it has ended.
func (p *process) ownPid() (pid int) {
	if m := innerPid.FindStringSubmatch(readProc(p.pid, "status")); m != nil {
		pid, _ = strconv.Atoi(m[1])
	}
	return pid
}

// ownJava is the JVM's path on this machine, or empty. The host's jcmd can attach to one in a container.
func (p *process) ownJava() string {
	if p.contained {
		return ""
	}
	return p.program
}

// keepContainerMaps reads the perf maps that will go with the container. V8's log may be in a mounted folder, and would stay.
func (s *Sampler) keepContainerMaps() {
	for _, p := range s.living(func(p *process) bool { return p.contained && p.jit && !p.java }) {
		content := p.readMap()
		if !p.logsByItself() {
			proc.RemoveV8Logs(fmt.Sprintf("/proc/%d/cwd", p.pid), p.ownPid())
		}
		s.drain(func() { p.dumps = content })
	}
}
