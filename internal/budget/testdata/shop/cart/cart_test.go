package cart

import (
	"testing"
	"time"
)

func nap(ms time.Duration) { time.Sleep(ms * time.Millisecond) }

func parallelNap(t *testing.T) { t.Parallel(); nap(200) }

// TestWaits is paused while the sequential tests run, and then works for 100 ms.
func TestWaits(t *testing.T) { t.Parallel(); nap(100) }

// TestTable takes 400 ms, all of it in subtests.
func TestTable(t *testing.T) {
	t.Run("a", func(*testing.T) { nap(200) })
	t.Run("b/c", func(*testing.T) { nap(200) })
}

// TestFanOut takes 200 ms, though go test reports 0.00s for it.
func TestFanOut(t *testing.T) {
	t.Run("a", parallelNap)
	t.Run("b", parallelNap)
}

// TestOutlasts is still running when TestWaits ends.
func TestOutlasts(t *testing.T) { t.Parallel(); nap(600) }

func TestSkips(t *testing.T) { t.Skip("not today") }
