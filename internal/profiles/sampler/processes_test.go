package sampler

import (
	"encoding/binary"
	"fmt"
	"testing"
)

// record has the kernel's layout. A pair of ints is two 32-bit fields.
func record(kind, misc int, fields ...any) []byte {
	r := binary.NativeEndian.AppendUint32(nil, uint32(kind))
	r = append(binary.NativeEndian.AppendUint16(r, uint16(misc)), 0, 0)
	for _, field := range fields {
		switch v := field.(type) {
		case [2]int:
			r = binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(r, uint32(v[0])), uint32(v[1]))
		case int:
			r = binary.NativeEndian.AppendUint64(r, uint64(v))
		case string:
			r = append(r, v+"\x00"...)
		}
	}
	return r
}

func TestSamplesFollowForksAndExecsWithinTheWindow(t *testing.T) {
	sample := func(pid, at, misc int) []byte {
		return record(recordSample, misc, [2]int{pid, pid}, at, 2, 0x1010, 0x9999, 0)
	}
	table := newTable()
	table.from, table.to = 10, 100
	// As from two CPUs, and so out of order. Process 7 is another's.
	table.add([][]byte{
		sample(1, 5, 0), sample(2, 30, 0), sample(2, 60, miscKernel), sample(1, 61, 0), sample(1, 100, 0), sample(7, 70, 0),
		record(recordMmap, 0, [2]int{1, 1}, 0x1000, 0x100, 0x40, "/bin/parent", 1),
		record(recordFork, 0, [2]int{2, 1}, [2]int{2, 1}, 20),
		record(recordComm, miscExec, [2]int{2, 2}, "child", 40),
		record(recordMmap, 0, [2]int{2, 2}, 0x1000, 0x100, 0, "/bin/child", 41),
		record(recordFork, 0, [2]int{1, 1}, [2]int{3, 1}, 42),
		record(recordExit, 0, [2]int{1, 0}, [2]int{1, 0}, 43), // the first thread, which is not the last
		record(recordLost, 0, 0, 3, 50),
	})
	got := fmt.Sprint(table.lost)
	for _, s := range table.stacks {
		got += fmt.Sprint(" ", s.times)
		for _, n := range s.frames {
			got += fmt.Sprintf(" %s%s+%#x", table.frames[n].name, table.frames[n].file, table.frames[n].at)
		}
	}
	if want := "3 [30 61] /bin/parent+0x50 [60] [kernel]+0x0 /bin/child+0x10"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
