// Package madeup stores rounds with recorded calls that no system made, for unit tests.
package madeup

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// Call is one to db, of an operation or of the background.
type Call struct {
	Name    string
	Connect bool
}

// A System says what calls there are.
type System struct {
	// Operation gives those of one, which follow each other.
	Operation func(request string, seq uint64) []Call
	// Polling, if not zero, is the time between the calls of Poll, from Phase on.
	Polling, Phase time.Duration
	Poll           string
	Bypassed       bool
	SLOs           []string
}

const (
	callTime = 100 * time.Microsecond
	idleTime = 400 * time.Millisecond
)

// Counting stores a counting round of the requests, with so many operations of each.
func Counting(t testing.TB, s System, operations int, requests ...string) *artifacts.Run {
	t.Helper()
	run := &artifacts.Run{
		State: artifacts.Complete, Epoch: time.Unix(0, 0), Counting: &artifacts.Counting{},
		Scenario: artifacts.Scenario{Name: "made-up", Load: artifacts.Load{Names: requests, Content: &artifacts.LoadContent{Shares: map[string]float64{}}}},
		Links:    []artifacts.Link{{Caller: "api", Callee: "db", Used: true, Bypassed: s.Bypassed}},
	}
	for _, text := range s.SLOs {
		run.Scenario.SLOs = append(run.Scenario.SLOs, artifacts.SLO{Text: text})
	}
	rows := []byte(artifacts.CallsHeader + "\n")
	add := func(c Call, at time.Duration) {
		call := artifacts.Call{Start: at, End: at + callTime, Caller: "api", Callee: "db", Protocol: "postgresql", Name: c.Name, Connect: c.Connect}
		rows, run.CallCount = call.Append(rows), run.CallCount+1
	}
	var samples []artifacts.Sample
	now := idleTime
	for _, name := range requests {
		run.Scenario.Load.Content.Shares[name] = 1 / float64(len(requests))
		start := now
		for range operations {
			sample := artifacts.Sample{Due: now, Sent: now, Name: name, Seq: uint64(len(samples))}
			for _, c := range s.Operation(name, sample.Seq) {
				add(c, now)
				now += callTime
			}
			now += time.Millisecond
			sample.Done = now
			samples = append(samples, sample)
		}
		run.Counting.Sent = append(run.Counting.Sent, artifacts.Window{Start: start, End: now})
	}
	run.Counting.Idle = []artifacts.Window{{End: idleTime}, {Start: now, End: now + idleTime}}
	for at := s.Phase; s.Polling > 0 && at < now+idleTime; at += s.Polling {
		add(Call{Name: s.Poll}, at)
	}
	run.Planned = len(samples)
	w, err := artifacts.Create(t.TempDir(), run)
	if err == nil {
		err = errors.Join(w.WriteSamples(samples), w.Close(), os.WriteFile(filepath.Join(run.Dir, artifacts.CallsFile), rows, 0o666))
	}
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// Repeat is so many calls of one name.
func Repeat(name string, n int) []Call { return slices.Repeat([]Call{{Name: name}}, n) }
