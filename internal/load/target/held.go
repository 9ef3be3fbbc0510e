package target

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

const blockSize = 32 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

var errTooMuchHeld = fmt.Errorf("the replies being checked exceed %d MiB together; lower concurrency", MaxHeld>>20)

// heldBody collects a body that is to be checked. Past its first block it draws on a budget that
// all callers share, in blocks that are reused, so replies without end cannot exhaust memory.
type heldBody struct {
	held  *atomic.Int64 // the bytes that all callers have drawn
	drawn int64
	first []byte
	rest  [][]byte
}

func (h *heldBody) Write(p []byte) (int, error) {
	n := min(len(p), blockSize-len(h.first))
	h.first = append(h.first, p[:n]...)
	for n < len(p) {
		if len(h.rest) == 0 || len(h.rest[len(h.rest)-1]) == blockSize {
			h.drawn += blockSize
			if h.held.Add(blockSize) > MaxHeld {
				h.reset() // at once, so that the others can go on
				return n, errTooMuchHeld
			}
			h.rest = append(h.rest, blocks.Get().(*[blockSize]byte)[:0])
		}
		last := &h.rest[len(h.rest)-1]
		more := min(len(p)-n, blockSize-len(*last))
		*last, n = append(*last, p[n:n+more]...), n+more
	}
	return n, nil
}

// bytes returns the body, which is valid until reset. A nil heldBody has none.
func (h *heldBody) bytes() []byte {
	if h == nil {
		return nil
	}
	if len(h.rest) == 0 {
		return h.first
	}
	return slices.Concat(append([][]byte{h.first}, h.rest...)...)
}

func (h *heldBody) reset() {
	h.first = h.first[:0]
	if h.drawn == 0 {
		return
	}
	for _, block := range h.rest {
		blocks.Put((*[blockSize]byte)(block[:blockSize]))
	}
	h.held.Add(-h.drawn)
	h.rest, h.drawn = nil, 0
}
