package spans

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// makeColumn is make for a slice that may be large. It asks for huge pages, which spare a fault for every 4 KiB.
func makeColumn[T any](n int) []T {
	const hugePage = 2 << 20
	column := make([]T, n)
	b := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(column))), uintptr(n)*unsafe.Sizeof(column[0]))
	if before := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % hugePage); len(b) >= before+hugePage {
		_ = unix.Madvise(b[before:][:(len(b)-before)&^(hugePage-1)], unix.MADV_HUGEPAGE) // it is only advice
	}
	return column
}
