package engine

import (
	"runtime"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
)

// watchGenerator warns, at stop, if this process used nearly all the CPU that it may. Its pacer can
// then be on time while replies wait to be read, and that wait looks like the system's.
func (l *Live) watchGenerator() (stop func()) {
	began, before := time.Now(), ownCPU()
	return func() {
		cores := runtime.GOMAXPROCS(0)
		// Plain timers stand for a made-up clock, which says nothing of real CPU time.
		if share, full := saturation(ownCPU()-before, time.Since(began), cores); full && !l.plainTimers {
			l.system.Warn("the load generator was using %s of the CPU that it can, so the figures may show its limit and not the system's; "+
				"give it more cores or less load", units.Percent(share))
		}
	}
}

// saturation needs a second to go by: over less, a burst of start-up work would count.
func saturation(used, elapsed time.Duration, cores int) (share float64, full bool) {
	share = min(1, used.Seconds()/elapsed.Seconds()/float64(cores))
	return share, elapsed >= time.Second && share >= 0.9
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
