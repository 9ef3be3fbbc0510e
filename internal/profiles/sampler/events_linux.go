package sampler

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/tklauser/numcpus"
	"golang.org/x/sys/unix"
)

// events is one event on each CPU, with its ring.
type events struct {
	fds      []int
	rings    [][]byte
	faults   bool
	userOnly bool // the kernel shows this user none of its own time
}

const (
	// A ring holds a second's samples of deep stacks. Where so much memory cannot be locked, it is halved.
	ringPages, leastRingPages = 128, 8
)

func openEvents(what scope, period time.Duration) (_ *events, err error) {
	attr := &unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: uint64(period), Clockid: unix.CLOCK_MONOTONIC,
		Sample_type:       unix.PERF_SAMPLE_TID | unix.PERF_SAMPLE_TIME | unix.PERF_SAMPLE_CALLCHAIN | unix.PERF_SAMPLE_STACK_USER,
		Sample_stack_user: 8 * stackWords,
		Bits: unix.PerfBitSampleIDAll | unix.PerfBitUseClockID | unix.PerfBitExcludeHv |
			unix.PerfBitExcludeIdle | unix.PerfBitExcludeCallchainKernel,
	}
	if hasLinkRegister {
		attr.Sample_type, attr.Sample_regs_user = attr.Sample_type|unix.PERF_SAMPLE_REGS_USER, 1<<linkRegister
	}
	pid, pages := -1, ringPages
	e := &events{faults: what == childFaults || what == hostFaults}
	if e.faults {
		attr.Config, attr.Sample = unix.PERF_COUNT_SW_PAGE_FAULTS_MIN, faultsPerSample()
		attr.Sample_type |= unix.PERF_SAMPLE_ADDR
		pages /= 2 // locked memory is scarce, and these are read more often
	} else if what == followHelper {
		attr.Bits, pages = attr.Bits|unix.PerfBitComm|unix.PerfBitCommExec|unix.PerfBitTask|unix.PerfBitContextSwitch, leastRingPages
	} else if what != wholeHost {
		attr.Bits |= unix.PerfBitMmap | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask
	}
	if what == sampleChildren || what == followChildren || what == childFaults || what == followHelper {
		pid = 0
		attr.Bits |= unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec
	}
	if what == followChildren || what == followHost || what == followHelper {
		attr.Config = unix.PERF_COUNT_SW_DUMMY
	}
	attr.Size = uint32(unsafe.Sizeof(*attr))
	cpus, err := numcpus.ListOnline()
	if err != nil {
		return nil, err
	}
	for _, cpu := range cpus {
		fd, err := unix.PerfEventOpen(attr, pid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
		if errors.Is(err, unix.EACCES) && !e.userOnly {
			attr.Bits, e.userOnly = attr.Bits|unix.PerfBitExcludeKernel, true
			fd, err = unix.PerfEventOpen(attr, pid, cpu, -1, unix.PERF_FLAG_FD_CLOEXEC)
		}
		if err != nil {
			e.close()
			return nil, refusal(err)
		}
		e.fds = append(e.fds, fd)
	}
	for ; pages >= leastRingPages; pages /= 2 {
		err = e.mapRings(pages)
		if err == nil {
			return e, nil
		}
	}
	e.close()
	return nil, fmt.Errorf("the kernel gives no memory for samples (%w); raise kernel.perf_event_mlock_kb or ulimit -l", err)
}

func refusal(err error) error {
	level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if errors.Is(err, unix.EACCES) {
		return fmt.Errorf("the kernel refuses perf_event_open, with kernel.perf_event_paranoid at %s; run sudo sysctl kernel.perf_event_paranoid=1, or run as root",
			strings.TrimSpace(string(level)))
	}
	return fmt.Errorf("the kernel refuses perf_event_open (%w); in a container, add the capability PERFMON or allow the call in its seccomp profile", err)
}

func (e *events) mapRings(pages int) error {
	for _, fd := range e.fds {
		ring, err := unix.Mmap(fd, 0, (1+pages)*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			e.unmap()
			return err
		}
		e.rings = append(e.rings, ring)
	}
	return nil
}

// read appends a copy of each new record.
func (e *events) read(records [][]byte) [][]byte {
	for _, ring := range e.rings {
		page := (*unix.PerfEventMmapPage)(unsafe.Pointer(&ring[0]))
		data := ring[os.Getpagesize():]
		head, tail := atomic.LoadUint64(&page.Data_head), page.Data_tail
		fresh := make([]byte, head-tail)
		copy(fresh[copy(fresh, data[tail%uint64(len(data)):]):], data)
		atomic.StoreUint64(&page.Data_tail, head)
		for len(fresh) >= headerSize {
			size := max(headerSize, min(len(fresh), int(binary.NativeEndian.Uint16(fresh[6:]))))
			if !e.faults {
				records = append(records, fresh[:size])
			} else if half(fresh, 0) == recordSample {
				binary.NativeEndian.PutUint32(fresh, recordFault)
				records = append(records, fresh[:size])
			}
			fresh = fresh[size:]
		}
	}
	return records
}

func (e *events) unmap() {
	for _, ring := range e.rings {
		_ = unix.Munmap(ring)
	}
	e.rings = nil
}

func (e *events) close() {
	e.unmap()
	for _, fd := range e.fds {
		_ = unix.Close(fd)
	}
	e.fds = nil
}

// now is on the samples' clock.
func now() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // this clock is always there
	return time.Duration(t.Nano())
}
