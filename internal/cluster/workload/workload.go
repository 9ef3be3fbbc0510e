// Package workload defines what a task of the reference cluster computes.
// It is deterministic and free of I/O, so that the worker can do the work and
// the client can check the result.
package workload

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
)

// Records is the size of the data set that calls read from.
const Records = 2048

// The largest task that a worker accepts.
const (
	MaxPayload = 1 << 20
	MaxCalls   = 1000
	MaxRounds  = 100_000_000
	MaxReads   = 1000
)

// Validate names the first field of the task that is out of range.
func Validate(t *clusterpb.Task) error {
	for _, f := range []struct {
		name     string
		got, max int64
	}{
		{"payload length", int64(len(t.GetPayload())), MaxPayload},
		{"calls", int64(t.GetCalls()), MaxCalls},
		{"rounds", int64(t.GetRounds()), MaxRounds},
		{"reads", int64(t.GetReads()), MaxReads},
		{"keys", int64(t.GetKeys()), Records},
	} {
		if f.got > f.max {
			return fmt.Errorf("%s is %d, and the most allowed is %d", f.name, f.got, f.max)
		}
	}
	return nil
}

// Build is the builder's work: it sorts the payload's words and hashes them
// into the plan from which every call starts.
func Build(payload string) (plan uint64) {
	words := strings.Fields(payload)
	slices.Sort(words)
	h := fnv.New64a()
	_, _ = h.Write([]byte(strings.Join(words, " "))) // A hash never fails to write.
	return h.Sum64()
}

// Compute is one call's CPU work. Each round needs the one before, so none can
// be skipped. It uses plain integer arithmetic because a cryptographic hash is
// several times quicker on CPUs with instructions for it, and limits derived on
// one machine would not carry over to the next.
func Compute(plan uint64, call, rounds uint32) uint64 {
	x := mix(plan + uint64(call))
	for range rounds {
		x = mix(x)
	}
	return x
}

// Digest folds the calls' outputs, in call order, into the task's result.
func Digest(plan uint64, outputs []uint64) uint64 {
	for _, out := range outputs {
		plan = mix(plan ^ out)
	}
	return plan
}

// Key is the record that the given read of the given call asks for.
func Key(t *clusterpb.Task, call, read uint32) uint32 {
	keys := uint64(t.GetKeys())
	if keys == 0 {
		keys = Records
	}
	return uint32(mix(mix(t.GetSeed())+uint64(call)<<32+uint64(read)) % keys)
}

// Value is what the data set holds under a key.
func Value(key uint32) uint64 { return mix(uint64(key)) }

// WantDigest repeats all of a task's CPU work and returns the correct digest.
func WantDigest(t *clusterpb.Task) uint64 {
	plan := Build(t.GetPayload())
	outputs := make([]uint64, t.GetCalls())
	for call := range t.GetCalls() {
		outputs[call] = Compute(plan, call, t.GetRounds())
	}
	return Digest(plan, outputs)
}

// WantReadSum returns the correct sum of the values that a task reads.
func WantReadSum(t *clusterpb.Task) (sum uint64) {
	for call := range t.GetCalls() {
		for read := range t.GetReads() {
			sum += Value(Key(t, call, read))
		}
	}
	return sum
}

// Payload returns size bytes of words in no order, the same for the same seed.
func Payload(size int, seed uint64) string {
	text := make([]byte, size)
	for i := range text {
		seed = mix(seed)
		text[i] = 'a' + byte(seed%26)
		if i%8 == 7 {
			text[i] = ' '
		}
	}
	return string(text)
}

// mix is one step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
