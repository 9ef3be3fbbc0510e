package target

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"
)

func TestAHeldBodyComesBackWholeHoweverItArrives(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	h := heldBody{held: &atomic.Int64{}}
	for _, size := range []int{0, 1, blockSize, blockSize + 1, 5*blockSize - 1, 7} {
		want := make([]byte, size)
		_, _ = random.Read(want)
		for rest := want; len(rest) > 0; {
			n, err := h.Write(rest[:min(len(rest), 1+int(random.Uint64()%(2*blockSize)))])
			rest = rest[n:]
			if err != nil {
				t.Fatal(err)
			}
		}
		if !bytes.Equal(h.bytes(), want) {
			t.Errorf("a body of %d bytes changed", size)
		}
		h.reset()
		if h.held.Load() != 0 {
			t.Fatalf("%d bytes are still drawn", h.held.Load())
		}
	}
}

func TestCallersShareOneBudgetWhichSmallBodiesDoNotNeed(t *testing.T) {
	const others = MaxHeld - blockSize
	h := heldBody{held: &atomic.Int64{}}
	h.held.Store(others)
	if _, err := h.Write(make([]byte, 2*blockSize)); err != nil {
		t.Fatal(err)
	}
	if _, err := h.Write([]byte{0}); !errors.Is(err, errTooMuchHeld) || h.held.Load() != others {
		t.Errorf("past the budget: %v, with %d drawn", err, h.held.Load()-others)
	}
}
