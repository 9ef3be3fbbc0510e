package interrupt

import (
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALaterSignalForcesAQuit(t *testing.T) {
	for name, c := range map[string]struct {
		second os.Signal
		after  time.Duration
		want   bool
	}{
		"a twin is the same stop":            {os.Interrupt, 100 * time.Millisecond, false},
		"a later Ctrl-C forces":              {os.Interrupt, time.Second, true},
		"a later signal of another kind not": {syscall.SIGHUP, time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				signals, stops := make(chan os.Signal), 0
				go func() {
					time.Sleep(time.Hour)
					signals <- os.Interrupt
					time.Sleep(c.after)
					signals <- c.second
					close(signals)
				}()
				if got := forced(signals, []os.Signal{os.Interrupt}, func() { stops++ }); got != c.want || stops != 1 {
					t.Errorf("forced: %v, after %d stops", got, stops)
				}
			})
		})
	}
}
