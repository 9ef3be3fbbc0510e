// Package slots is the coordinator's state machine: which workers exist and
// who holds their room. It does no I/O, takes no lock and is handed the time.
//
// A slot is granted to a client, claimed by the worker that the client submits
// to, and released when the task ends. It has a deadline in both states, so a
// client or worker that vanishes cannot take room away for good.
package slots

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// The reasons for which Claim refuses.
var (
	ErrUnknown     = errors.New("it has expired, or was never granted")
	ErrClaimed     = errors.New("it is already in use")
	ErrWrongWorker = errors.New("it was granted on another worker")
)

// Config holds a Table's settings.
type Config struct {
	Prefix string        // starts every slot id, to keep ids apart across restarts
	TTL    time.Duration // from grant to claim
	Hold   time.Duration // from claim to release
}

// Slot is the right to run one task on one worker.
type Slot struct {
	ID     string
	Worker string
}

// Worker is one worker's room. Busy never exceeds Capacity.
type Worker struct {
	Address        string
	Capacity, Busy int
}

type member struct {
	Worker
	lastGrant uint64
}

type holding struct {
	member   *member
	claimed  bool
	deadline time.Time
}

// Table tracks workers and their slots.
type Table struct {
	config  Config
	members map[string]*member
	held    map[string]*holding
	grants  uint64
}

// New returns a table with no workers.
func New(config Config) *Table {
	return &Table{config: config, members: map[string]*member{}, held: map[string]*holding{}}
}

// Join adds a worker. One that joins again has restarted, and its old slots are void.
func (t *Table) Join(address string, capacity int) {
	t.Leave(address)
	t.members[address] = &member{Worker: Worker{Address: address, Capacity: capacity}}
}

// Leave removes a worker and voids its slots.
func (t *Table) Leave(address string) {
	delete(t.members, address)
	maps.DeleteFunc(t.held, func(_ string, h *holding) bool { return h.member.Address == address })
}

// Workers returns the workers in order of address.
func (t *Table) Workers(now time.Time) []Worker {
	t.expire(now)
	var workers []Worker
	for _, address := range slices.Sorted(maps.Keys(t.members)) {
		workers = append(workers, t.members[address].Worker)
	}
	return workers
}

// Grant takes a slot on the worker with the most room, or reports that none
// has any. Equals take turns. A dead worker claims nothing, so its room shrinks
// with each grant and it is avoided well before its lease expires.
func (t *Table) Grant(now time.Time) (Slot, bool) {
	t.expire(now)
	var best *member
	for _, m := range t.members {
		if m.room() > 0 && (best == nil || m.before(best)) {
			best = m
		}
	}
	if best == nil {
		return Slot{}, false
	}
	t.grants++
	best.Busy++
	best.lastGrant = t.grants
	id := fmt.Sprintf("%s-%d", t.config.Prefix, t.grants)
	t.held[id] = &holding{member: best, deadline: now.Add(t.config.TTL)}
	return Slot{ID: id, Worker: best.Address}, true
}

// Claim marks a granted slot as in use, once, and moves its deadline to Hold from now.
func (t *Table) Claim(slot Slot, now time.Time) error {
	h := t.held[slot.ID]
	switch {
	case h == nil || !now.Before(h.deadline):
		return ErrUnknown
	case h.member.Address != slot.Worker:
		return ErrWrongWorker
	case h.claimed:
		return ErrClaimed
	}
	h.claimed, h.deadline = true, now.Add(t.config.Hold)
	return nil
}

// Release gives a slot's room back. A slot that is already gone is ignored.
func (t *Table) Release(id string) {
	if h := t.held[id]; h != nil {
		h.member.Busy--
		delete(t.held, id)
	}
}

// NextExpiry returns the earliest time at which room frees by itself, if any slot is held.
func (t *Table) NextExpiry() (next time.Time, ok bool) {
	for _, h := range t.held {
		if !ok || h.deadline.Before(next) {
			next, ok = h.deadline, true
		}
	}
	return next, ok
}

func (t *Table) expire(now time.Time) {
	for id, h := range t.held {
		if !now.Before(h.deadline) {
			t.Release(id)
		}
	}
}

func (m *member) room() int { return m.Capacity - m.Busy }

// before is a total order, so that a grant does not depend on map iteration.
func (m *member) before(other *member) bool {
	return cmp.Or(cmp.Compare(other.room(), m.room()), cmp.Compare(m.lastGrant, other.lastGrant), cmp.Compare(m.Address, other.Address)) < 0
}
