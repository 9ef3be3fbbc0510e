package engine

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture"
)

func soFarOf(slos ...string) *soFar {
	run := &artifacts.Run{Multiplier: 1, Cap: artifacts.Cap{Applied: artifacts.Limits{CPU: 1, Memory: 512 << 20}}}
	for _, text := range slos {
		run.Scenario.SLOs = append(run.Scenario.SLOs, artifacts.SLO{Text: text})
	}
	return newSoFar(run, &capture.Latest{})
}

// upTo100ms has one operation of each whole number of milliseconds.
func upTo100ms() (samples []artifacts.Sample) {
	for i := range time.Duration(100) {
		samples = append(samples, artifacts.Sample{Done: (i + 1) * time.Millisecond})
	}
	return samples
}

func TestTheLineSaysWhatIsUsedAndWhichSLOsHold(t *testing.T) {
	s := soFarOf("p99 <= 99ms", "p99 < 99ms", "mean < 51ms", "throughput > 60/s", "memory < 30M", "cpu_per_op < 10ms", "span(x).p50 < 1s")
	s.addSamples(upTo100ms())
	reading := artifacts.Reading{At: 2 * time.Second, Counters: artifacts.Counters{CPU: 900 * time.Millisecond, Memory: 24 << 20}}
	const want = "MISSING p99 < 99ms, throughput > 60/s, memory < 30M  cpu 45%/100%  mem 24M/512M  SLOs 3/6 hold, 1 later"
	if got := s.line(reading.At, &capture.Latest{Reading: reading, PeakMemory: 31 << 20}); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

// BenchmarkSoFar gives what five SLOs add to an operation.
func BenchmarkSoFar(b *testing.B) {
	s, samples := soFarOf("p50 < 1s", "p99 < 1s", "max < 1s", "errors < 1%", "op(a).p99 < 1s"), upTo100ms()
	for i := 0; i < b.N; i += len(samples) {
		s.addSamples(samples)
	}
}
