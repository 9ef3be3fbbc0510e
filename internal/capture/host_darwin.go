package capture

import "time"

// hostTimes is not needed without CPU pressure to explain.
func hostTimes() (idle, own time.Duration) { return 0, 0 }
