// Package neighbours gives a benchmark the competition for CPU that it would have on a shared runner.
package neighbours

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"time"
)

// Start keeps one thread for each core busy in bursts of 50 ms to 1 s, half of the time, until stop.
func Start(seed uint64) (stop func()) {
	done := make(chan struct{})
	var all sync.WaitGroup
	for core := range runtime.NumCPU() {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(core)))
			burst := func() time.Duration { return time.Duration(50+random.IntN(950)) * time.Millisecond }
			for {
				for until := time.Now().Add(burst()); time.Now().Before(until); { //nolint:revive // spinning is the point
				}
				select {
				case <-done:
					return
				case <-time.After(burst()):
				}
			}
		})
	}
	return func() {
		close(done)
		all.Wait()
	}
}
