// Package tasks is a worker's state machine: how far each task has come, and
// how long its result is kept. It does no I/O, takes no lock and is handed the time.
package tasks

import (
	"errors"
	"fmt"
	"time"
)

// State is how far a task has come. A task passes through Building, Calling
// and Writing to Succeeded, in that order, or leaves any of the three for Failed.
type State int

// The states of a task.
const (
	Building State = iota
	Calling
	Writing
	Succeeded
	Failed
)

func (s State) String() string {
	return [...]string{"building", "calling", "writing", "succeeded", "failed"}[s]
}

// Terminal reports whether the task has ended.
func (s State) Terminal() bool { return s >= Succeeded }

// Errors about a task's id.
var (
	ErrExists  = errors.New("it was already submitted")
	ErrUnknown = errors.New("it was never submitted here, or ended too long ago")
)

type entry[T any] struct {
	state State
	value T
}

type ending struct {
	id string
	at time.Time
}

// Table holds each task's state beside a value of the caller's.
type Table[T any] struct {
	retention time.Duration
	entries   map[string]*entry[T]
	ended     []ending // oldest first
}

// New returns a table that forgets a task once it has been terminal for retention.
func New[T any](retention time.Duration) *Table[T] {
	return &Table[T]{retention: retention, entries: map[string]*entry[T]{}}
}

// Add starts a task in Building.
func (t *Table[T]) Add(id string, value T, now time.Time) error {
	t.forget(now)
	if t.entries[id] != nil {
		return ErrExists
	}
	t.entries[id] = &entry[T]{value: value}
	return nil
}

// Get returns a task's value and state.
func (t *Table[T]) Get(id string, now time.Time) (value T, state State, err error) {
	t.forget(now)
	e := t.entries[id]
	if e == nil {
		return value, state, ErrUnknown
	}
	return e.value, e.state, nil
}

// Move puts a task in the given state, unless that skips a step, goes back or
// changes a task that has ended.
func (t *Table[T]) Move(id string, to State, now time.Time) error {
	e := t.entries[id]
	if e == nil {
		return ErrUnknown
	}
	if e.state.Terminal() || (to != Failed && to != e.state+1) {
		return fmt.Errorf("a task cannot go from %s to %s", e.state, to)
	}
	e.state = to
	if to.Terminal() {
		t.ended = append(t.ended, ending{id, now})
	}
	return nil
}

func (t *Table[T]) forget(now time.Time) {
	for len(t.ended) > 0 && now.Sub(t.ended[0].at) >= t.retention {
		delete(t.entries, t.ended[0].id)
		t.ended = t.ended[1:]
	}
}
