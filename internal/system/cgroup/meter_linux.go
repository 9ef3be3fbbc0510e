package cgroup

import (
	"bytes"
	"fmt"
	"path/filepath"
	"syscall"
	"time"
)

// meter reads a group's counters through descriptors that stay open, one pread each.
// The library's Stat opens some thirty files, and on v2 reads a missing one as zero.
type meter struct {
	sources []source
	buffer  []byte
}

// source is a control file and what to take from it.
type source struct {
	dir, file string
	optional  bool
	parse     func(content []byte, c *Counters)
	fd        int
}

func (s Site) sources() []source {
	var list []source
	if s.V2 {
		list = []source{
			{dir: s.CPU, file: "cpu.stat", parse: func(b []byte, c *Counters) {
				c.CPU = time.Duration(field(b, "usage_usec")) * time.Microsecond
				c.Periods = field(b, "nr_periods")
				c.ThrottledPeriods = field(b, "nr_throttled")
				c.Throttled = time.Duration(field(b, "throttled_usec")) * time.Microsecond
			}},
			{dir: s.Memory, file: "memory.stat", parse: memoryParser("anon", "file", "shmem")},
			{dir: s.Memory, file: "memory.current", optional: true, parse: parseCharged},
			{dir: s.Memory, file: "memory.events", parse: parseKills},
			{dir: s.Memory, file: "memory.peak", optional: true, parse: parsePeak}, // since Linux 5.19
		}
	} else {
		list = []source{
			{dir: s.Acct, file: "cpuacct.usage", parse: func(b []byte, c *Counters) { c.CPU = time.Duration(number(b)) }},
			{dir: s.CPU, file: "cpu.stat", parse: func(b []byte, c *Counters) {
				c.Periods = field(b, "nr_periods")
				c.ThrottledPeriods = field(b, "nr_throttled")
				c.Throttled = time.Duration(field(b, "throttled_time"))
			}},
			{dir: s.Memory, file: "memory.stat", parse: memoryParser("total_rss", "total_cache", "total_shmem")},
			{dir: s.Memory, file: "memory.usage_in_bytes", optional: true, parse: parseCharged},
			{dir: s.Memory, file: "memory.oom_control", parse: parseKills},
			{dir: s.Memory, file: "memory.max_usage_in_bytes", parse: parsePeak},
		}
	}
	if s.Unified == "" {
		return list
	}
	return append(list,
		source{dir: s.Unified, file: "cpu.pressure", optional: true, parse: func(b []byte, c *Counters) { c.CPUPressure = stalled(b) }},
		source{
			dir:      s.Unified,
			file:     "memory.pressure",
			optional: true,
			parse:    func(b []byte, c *Counters) { c.MemoryPressure = stalled(b) },
		},
		source{dir: s.Unified, file: "io.pressure", optional: true, parse: func(b []byte, c *Counters) { c.IOPressure = stalled(b) }})
}

func openMeter(site Site) (*meter, error) {
	m := &meter{buffer: make([]byte, 32<<10)} // with room for a few lines on each of 200 disks
	if err := m.open(site.sources()); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *meter) open(sources []source) error {
	for _, s := range sources {
		var err error
		path := filepath.Join(s.dir, s.file)
		s.fd, err = syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
		if err == nil {
			m.sources = append(m.sources, s)
		} else if !s.optional {
			return fmt.Errorf("open %s: %w", path, err)
		}
	}
	return nil
}

func (m *meter) read() (Counters, error) {
	var c Counters
	if m.sources == nil {
		return c, fmt.Errorf("reading the cgroup's counters: %w", syscall.EBADF)
	}
	for _, s := range m.sources {
		if n, err := syscall.Pread(s.fd, m.buffer, 0); err == nil {
			s.parse(m.buffer[:n], &c)
		} else if !s.optional { // pressure files exist, and fail, when PSI is off
			return Counters{}, fmt.Errorf("read %s: %w", filepath.Join(s.dir, s.file), err)
		}
	}
	return c, nil
}

func (m *meter) close() {
	for _, s := range m.sources {
		_ = syscall.Close(s.fd)
	}
	m.sources = nil
}

// memoryParser moves shared memory, which the kernel counts as cache but cannot drop, out of it.
func memoryParser(anonymous, cache, shared string) func([]byte, *Counters) {
	return func(b []byte, c *Counters) {
		shmem := field(b, shared)
		c.Memory = field(b, anonymous) + shmem
		c.Cache = max(0, field(b, cache)-shmem)
	}
}

func parseKills(b []byte, c *Counters)   { c.OOMKills = field(b, "oom_kill") }
func parseCharged(b []byte, c *Counters) { c.Charged = number(b) }
func parsePeak(b []byte, c *Counters)    { c.Peak = number(b) }

// stalled is the total of a pressure file's first line, "some".
func stalled(b []byte) time.Duration {
	_, total, _ := bytes.Cut(b, []byte("total="))
	return time.Duration(number(total)) * time.Microsecond
}

// field is the number on the line "key number", or zero.
func field(b []byte, key string) int64 {
	for line := range bytes.Lines(b) {
		if len(line) > len(key) && line[len(key)] == ' ' && string(line[:len(key)]) == key {
			return number(line[len(key)+1:])
		}
	}
	return 0
}

// number reads the digits at the start of b.
func number(b []byte) (n int64) {
	for _, digit := range b {
		if digit < '0' || digit > '9' {
			break
		}
		n = n*10 + int64(digit-'0')
	}
	return n
}
