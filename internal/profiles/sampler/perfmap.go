package sampler

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

const (
	mostMap      = 256 << 20
	jcmdPatience = 15 * time.Second
)

// sizeOfMap tells, later, which code lay at an address at this time: Node only ever appends to its map.
func (p *process) sizeOfMap() int64 {
	if p.mapSize == 0 {
		p.mapSize = math.MaxInt64
		if info, err := os.Lstat(p.mapPath()); err == nil && !p.java {
			p.mapSize = info.Size()
		}
	}
	return p.mapSize
}

// logsByItself reports whether the user has asked V8 for its log.
func (p *process) logsByItself() bool {
	command := readProc(p.pid, "cmdline")
	return strings.Contains(command, "\x00--prof\x00") || strings.Contains(command, "\x00--log-code") || strings.Contains(command, "\x00--log-all")
}

// folders is where a process may have started, and so where V8 has put its log. It may have moved, or ended, since.
func (p *process) folders(first string) (dirs []string) {
	if p.logsByItself() {
		return nil
	}
	dirs = []string{p.view.Path(first)}
	for up := p; up != nil; up = up.parent {
		if dir := readLink(up.pid, "cwd"); dir != "" {
			dirs = append(dirs, p.view.Path(dir))
		}
	}
	return slices.Compact(dirs)
}

// readMap follows no link, since anybody can write in that folder.
func (p *process) readMap() []byte {
	f, err := os.OpenFile(p.mapPath(), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close()                                      //nolint:errcheck // only read
	content, _ := io.ReadAll(io.LimitReader(f, mostMap)) // what is missing is counted as unnamed
	return content
}

// A perfMap is the code that a JIT compiler has made, by address.
type perfMap struct {
	codes   []code
	longest uint64
}

type code struct {
	start, size uint64
	written     int64 // its offset in the map
	label       string
}

func parseMap(content []byte) *perfMap {
	m, written := &perfMap{}, int64(0)
	for line := range bytes.Lines(content) {
		if fields := strings.SplitN(strings.TrimSpace(string(line)), " ", 3); len(fields) == 3 {
			start, _ := strconv.ParseUint(strings.TrimPrefix(fields[0], "0x"), 16, 64)
			size, _ := strconv.ParseUint(strings.TrimPrefix(fields[1], "0x"), 16, 32)
			m.codes = append(m.codes, code{start, size, written, fields[2]})
			m.longest = max(m.longest, size)
		}
		written += int64(len(line))
	}
	slices.SortStableFunc(m.codes, func(a, b code) int { return cmp.Compare(a.start, b.start) })
	return m
}

// name takes the last code that was put at the address before the map had that size; or else the first after.
func (m *perfMap) name(address uint64, upTo int64) function {
	var best *code
	after := sort.Search(len(m.codes), func(i int) bool { return m.codes[i].start > address })
	for i := after - 1; i >= 0 && address-m.codes[i].start < m.longest; i-- {
		c := &m.codes[i]
		if address-c.start < c.size &&
			(best == nil || c.written < upTo && c.written > best.written || best.written >= upTo && c.written < best.written) {
			best = c
		}
	}
	if best == nil {
		return function{}
	}
	return parseLabel(best.label)
}

var (
	// "JS:*parse /app/server.js:12:14", where the sign is the compiler's tier.
	scriptLabel = regexp.MustCompile(`^\w+:[*^~+']*(.*?) (?:file://)?((?:/|node:).*?|\S+?):(\d+)(?::\d+)?$`)
	// "int com.shop.Cart$Line.total(int, long)"
	javaLabel = regexp.MustCompile(`^\S+ ([^ ($]+)([^ (]*)\.([^ (.]+)\(.*\)$`)
	// lambda matches the number and address in the name of a lambda's class.
	lambda = regexp.MustCompile(`\$\$Lambda.*`)
)

func parseLabel(label string) function {
	if m := scriptLabel.FindStringSubmatch(label); m != nil {
		line, _ := strconv.Atoi(m[3])
		return function{cmp.Or(m[1], "(anonymous in "+filepath.Base(m[2])+")"), m[2], line}
	}
	if m := javaLabel.FindStringSubmatch(label); m != nil {
		return javaMethod(m)
	}
	return function{name: "[" + text.Clip(label, 80) + "]"} // a stub, or the interpreter
}

// javaMethod takes a match of a class, its inner classes and a method.
func javaMethod(m []string) function {
	return function{
		name: m[1] + lambda.ReplaceAllLiteralString(m[2], "$$Lambda") + "." + m[3],
		file: strings.ReplaceAll(m[1], ".", "/") + ".class",
	}
}

// jcmdFor prefers the one that came with the JVM.
func jcmdFor(java string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(filepath.Dir(java), "jcmd")); err == nil {
		return path, nil
	}
	path, err := exec.LookPath("jcmd")
	if err != nil {
		return "", errNoJcmd
	}
	return path, nil
}

// dumpJVMs has each JVM write its map. One from the window's start serves for code that is gone by its end.
func (s *Sampler) dumpJVMs(ctx context.Context) {
	for _, p := range s.living(func(p *process) bool { return p.java }) {
		jcmd, err := jcmdFor(p.ownJava())
		if err == nil {
			err = s.runJcmd(ctx, jcmd, p.pid)
		}
		dump := p.readMap()
		s.drain(func() {
			p.dumps = append(p.dumps, dump...)
			if len(p.dumps) == 0 {
				s.problems = append(s.problems, fmt.Sprintf("its Java methods are not named: %v", cmp.Or(err, errOldJVM)))
			}
		})
	}
}

func (s *Sampler) runJcmd(ctx context.Context, jcmd string, pid int) error {
	h, err := s.help("jcmd", pid, jcmd, strconv.Itoa(pid), "Compiler.perfmap")
	if err != nil {
		return err
	}
	defer h.Stop(ctx, syscall.SIGKILL, 0)
	select {
	case <-h.Done():
		if h.Exit().Code == 0 {
			return nil
		}
	case <-ctx.Done():
	case <-time.After(jcmdPatience):
	}
	return fmt.Errorf("jcmd could not attach to it (%s); it must not have -XX:+DisableAttachMechanism", h.said())
}
