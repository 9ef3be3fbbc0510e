package capture

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/otlp"
)

const ms = time.Millisecond

// service makes a span for every nth of 100 operations, which are 20 ms apart, and exports on a timer.
type service struct {
	name              string
	nth               int
	job, first, every time.Duration
}

// drain returns how long after the load the wait ends, and how many spans had not arrived by then.
func drain(expired ExpiredWaits, objective string, services ...service) (waited time.Duration, lost int) {
	const operations, step = 100, 20 * ms
	epoch := time.Unix(1000, 0)
	x := newExporters(1, 2, artifacts.Scenario{SLOs: []artifacts.SLO{{Text: objective}}})
	arrivals := map[time.Duration][]otlp.ReceivedSpan{}
	for _, s := range services {
		var done time.Duration
		for op := 1; op <= operations; op += s.nth {
			done = max(done, time.Duration(op-1)*step) + s.job
			sent := s.first
			for sent < done {
				sent += s.every
			}
			id := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, 2), uint64(op))
			arrivals[sent] = append(arrivals[sent], otlp.ReceivedSpan{
				Sender: otlp.Sender{Service: s.name}, TraceID: id, Name: []byte(s.name), End: epoch.Add(done), Arrival: epoch.Add(sent), Kept: true,
			})
			lost++
		}
	}
	for now := step; ; now += step {
		for _, s := range arrivals[now] {
			x.note(s)
			lost--
		}
		waited = now - operations*step
		waiting, timedOut := x.pending(epoch.Add(now), epoch.Add(operations*step), operations, expired)
		if waited >= exportQuiet && len(waiting) == 0 {
			for _, what := range timedOut {
				expired[what] = true
			}
			return waited, lost
		}
	}
}

func TestWaitEndsSoonAfterTheLastSpan(t *testing.T) {
	const s = time.Second
	api := service{"api", 1, ms, 200 * ms, 200 * ms}
	for name, c := range map[string]struct {
		other service
		slo   string
		most  time.Duration
	}{
		"prompt":                          {service{"db", 1, ms, 100 * ms, 200 * ms}, "span(db).p50 < 1s", 300 * ms},
		"prompt, in few of the traces":    {service{"db", 15, ms, 100 * ms, 200 * ms}, "", s},
		"slow, unheard and named":         {service{"db", 1, ms, 5 * s, 5 * s}, "span(db).p50 < 1s", 3100 * ms},
		"slow, with one early flush":      {service{"db", 1, ms, 400 * ms, 5 * s}, "", 3500 * ms},
		"slow, in some of the traces":     {service{"db", 7, ms, 1500 * ms, 5 * s}, "", 4600 * ms},
		"a consumer with a backlog":       {service{"mail", 1, 100 * ms, 200 * ms, 200 * ms}, "", 9 * s},
		"a consumer of long jobs":         {service{"mail", 10, 700 * ms, 200 * ms, 200 * ms}, "", 7 * s},
		"a backlog behind a slow flusher": {service{"mail", 1, 110 * ms, 5 * s, 5 * s}, "span(mail).p50 < 1s", 13100 * ms},
	} {
		if waited, lost := drain(ExpiredWaits{}, c.slo, api, c.other); lost > 0 || waited > c.most {
			t.Errorf("%s: waited %s and lost %d spans, want at most %s and none", name, waited, lost, c.most)
		}
	}
}

func TestOnlyOneRoundWaitsInVain(t *testing.T) {
	expired := ExpiredWaits{}
	for _, want := range []time.Duration{exportPatience, exportQuiet} {
		if waited, _ := drain(expired, "span(db).p50 < 1s"); waited != want {
			t.Errorf("waited %s, want %s", waited, want)
		}
	}
}
