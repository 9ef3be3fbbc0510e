package slots

import (
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	ttl  = 5 * time.Second
	hold = time.Minute
)

var start = time.Unix(1_700_000_000, 0)

func table(capacity int, workers ...string) *Table {
	t := New(Config{Prefix: "s", TTL: ttl, Hold: hold})
	for _, w := range workers {
		t.Join(w, capacity)
	}
	return t
}

func grant(t *testing.T, table *Table, now time.Time) Slot {
	t.Helper()
	slot, ok := table.Grant(now)
	if !ok {
		t.Fatal("no slot was granted")
	}
	return slot
}

func TestGrant(t *testing.T) {
	t.Run("with no workers, nothing is granted", func(t *testing.T) {
		if slot, ok := table(1).Grant(start); ok {
			t.Fatalf("granted %v", slot)
		}
	})
	t.Run("idle workers take turns", func(t *testing.T) {
		table := table(2, "b", "a")
		var got []string
		for range 4 {
			slot := grant(t, table, start)
			table.Release(slot.ID)
			got = append(got, slot.Worker)
		}
		if want := []string{"a", "b", "a", "b"}; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
	t.Run("a worker that leaves its slots unused is avoided", func(t *testing.T) {
		table := table(4, "dead", "live")
		grant(t, table, start)
		for range 10 {
			slot := grant(t, table, start)
			if slot.Worker != "live" {
				t.Fatalf("granted %v", slot)
			}
			table.Release(slot.ID)
		}
	})
}

func TestDeadlines(t *testing.T) {
	for name, c := range map[string]struct {
		claim bool
		frees time.Duration
	}{
		"an unused slot frees at its TTL":                {false, ttl},
		"a claimed slot frees only at the end of a hold": {true, time.Second + hold},
	} {
		t.Run(name, func(t *testing.T) {
			table := table(1, "a")
			slot := grant(t, table, start)
			if c.claim {
				if err := table.Claim(slot, start.Add(time.Second)); err != nil {
					t.Fatal(err)
				}
			}
			if next, _ := table.NextExpiry(); !next.Equal(start.Add(c.frees)) {
				t.Errorf("next expiry after %v, want %v", next.Sub(start), c.frees)
			}
			if _, ok := table.Grant(start.Add(c.frees - 1)); ok {
				t.Error("the room was granted again early")
			}
			grant(t, table, start.Add(c.frees))
		})
	}
}

func TestClaimRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		before func(*Table, *Slot)
		after  time.Duration
		want   error
	}{
		"at the TTL":                 {func(*Table, *Slot) {}, ttl, ErrUnknown},
		"an id never granted":        {func(_ *Table, s *Slot) { s.ID = "x" }, 0, ErrUnknown},
		"on another worker":          {func(_ *Table, s *Slot) { s.Worker = "b" }, 0, ErrWrongWorker},
		"a second time":              {func(t *Table, s *Slot) { _ = t.Claim(*s, start) }, 0, ErrClaimed},
		"after release":              {func(t *Table, s *Slot) { t.Release(s.ID) }, 0, ErrUnknown},
		"after the worker left":      {func(t *Table, _ *Slot) { t.Leave("a") }, 0, ErrUnknown},
		"after the worker restarted": {func(t *Table, _ *Slot) { t.Join("a", 1) }, 0, ErrUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			table := table(1, "a", "b")
			slot := grant(t, table, start)
			c.before(table, &slot)
			if err := table.Claim(slot, start.Add(c.after)); !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestRoomIsNeverOverdrawnOrLost(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		table, now, granted := table(0), start, []Slot{{}}
		worker := rapid.SampledFrom([]string{"a", "b", "c"})
		old := func(t *rapid.T) Slot { return rapid.SampledFrom(granted).Draw(t, "slot") }
		t.Repeat(map[string]func(*rapid.T){
			"join":    func(t *rapid.T) { table.Join(worker.Draw(t, "worker"), rapid.IntRange(1, 3).Draw(t, "capacity")) },
			"leave":   func(t *rapid.T) { table.Leave(worker.Draw(t, "worker")) },
			"claim":   func(t *rapid.T) { _ = table.Claim(old(t), now) },
			"release": func(t *rapid.T) { table.Release(old(t).ID) },
			"wait":    func(t *rapid.T) { now = now.Add(time.Duration(rapid.IntRange(1, 20).Draw(t, "seconds")) * time.Second) },
			"grant": func(t *rapid.T) {
				room := slices.ContainsFunc(table.Workers(now), func(w Worker) bool { return w.Busy < w.Capacity })
				slot, ok := table.Grant(now)
				if ok != room {
					t.Fatalf("granted: %v, with room: %v", ok, room)
				}
				granted = append(granted, slot)
			},
			"": func(t *rapid.T) {
				for _, w := range table.Workers(now) {
					if w.Busy < 0 || w.Busy > w.Capacity {
						t.Fatalf("%+v", w)
					}
				}
			},
		})
		for _, w := range table.Workers(now.Add(hold)) {
			if w.Busy != 0 {
				t.Fatalf("after every deadline: %+v", w)
			}
		}
	})
}
