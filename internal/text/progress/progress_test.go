package progress

import (
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

func TestMeterRedrawsOnATerminalAndWritesPlainLinesElsewhere(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "api: 6s\napi: 5.0s of 6s  2/s  p99 3ms  errors 1\n",
		true:  erase + "api: 5.0s of 6s  2/s  p99 3ms  errors 1" + erase,
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			p := &Printer{mu: new(sync.Mutex), out: &out, terminal: terminal}
			m := p.Meter("api", 6*time.Second, 0, nil)
			samples := make([]artifacts.Sample, 10)
			samples[0].Done, samples[1] = 3*time.Millisecond, artifacts.Sample{Done: time.Hour, Outcome: artifacts.Failed}
			m.Add(samples)
			<-time.After(5100 * time.Millisecond)
			m.Stop()
			p.Clear()
			if !strings.HasSuffix(out.String(), want) || terminal == strings.Contains(out.String(), "\n") {
				t.Errorf("terminal %v: %q", terminal, out.String())
			}
		})
	}
}
