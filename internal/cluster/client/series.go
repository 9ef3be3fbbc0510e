package client

import (
	"errors"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/workload"
)

// variants is how many payloads a Series takes turns with, so that an answer
// meant for a neighbouring task is seen to be wrong.
const variants = 4

// Shape says how much of each kind of work a task has. The fields are those of clusterpb.Task.
type Shape struct {
	PayloadBytes               int
	Calls, Rounds, Reads, Keys int
	Plugin                     string
}

// Series is an endless run of tasks of one shape. Their digests are worked out
// in advance, so that checking a result costs next to nothing under load.
type Series struct {
	shape    Shape
	payloads [variants]string
	digests  [variants]uint64
}

// NewSeries prepares the payloads and their digests.
func NewSeries(shape Shape) *Series {
	s := &Series{shape: shape}
	for i := range uint64(variants) {
		s.payloads[i] = workload.Payload(shape.PayloadBytes, i)
		s.digests[i] = workload.WantDigest(s.Task(i))
	}
	return s
}

// Task returns the n-th task.
func (s *Series) Task(n uint64) *clusterpb.Task {
	return &clusterpb.Task{
		Payload: s.payloads[n%variants], Seed: n, Plugin: s.shape.Plugin,
		Calls: uint32(s.shape.Calls), Rounds: uint32(s.shape.Rounds), Reads: uint32(s.shape.Reads), Keys: uint32(s.shape.Keys),
	}
}

// Check says what is wrong with the result of a task that came from this series.
func (s *Series) Check(task *clusterpb.Task, result *clusterpb.WaitResponse) error {
	switch {
	case result.GetDigest() != s.digests[task.GetSeed()%variants]:
		return errors.New("wrong result: the digest does not match the task")
	case result.GetReadSum() != workload.WantReadSum(task):
		return errors.New("wrong result: the values read are not those of the data set")
	case task.GetPlugin() != "" && result.GetRevision() <= 0:
		return errors.New("wrong result: the plugin committed nothing")
	}
	return nil
}
