package tasks

import (
	"errors"
	"testing"
	"time"
)

var start = time.Unix(1_700_000_000, 0)

// tableAt returns a table whose task "a" has reached the given state at start.
func tableAt(t *testing.T, state State) *Table[int] {
	t.Helper()
	table := New[int](time.Minute)
	err := table.Add("a", 7, start)
	if state == Failed {
		err = errors.Join(err, table.Move("a", Failed, start))
	} else {
		for s := Calling; s <= state; s++ {
			err = errors.Join(err, table.Move("a", s, start))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func TestOnlyForwardMovesAreAllowed(t *testing.T) {
	allowed := map[[2]State]bool{
		{Building, Calling}: true, {Calling, Writing}: true, {Writing, Succeeded}: true,
		{Building, Failed}: true, {Calling, Failed}: true, {Writing, Failed}: true,
	}
	for from := Building; from <= Failed; from++ {
		for to := Building; to <= Failed; to++ {
			table, want := tableAt(t, from), from
			if allowed[[2]State{from, to}] {
				want = to
			}
			err := table.Move("a", to, start)
			if _, got, _ := table.Get("a", start); got != want || (err == nil) != allowed[[2]State{from, to}] {
				t.Errorf("%s to %s: now %s, error %v", from, to, got, err)
			}
		}
	}
}

func TestRetention(t *testing.T) {
	for name, c := range map[string]struct {
		state State
		after time.Duration
		want  error
	}{
		"a running task is never forgotten":    {Calling, time.Hour, nil},
		"a result is kept until its time":      {Succeeded, time.Minute - 1, nil},
		"a result is forgotten at its time":    {Succeeded, time.Minute, ErrUnknown},
		"a failure is forgotten like a result": {Failed, time.Minute, ErrUnknown},
	} {
		t.Run(name, func(t *testing.T) {
			if _, _, err := tableAt(t, c.state).Get("a", start.Add(c.after)); !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestASecondAddLeavesTheFirstTask(t *testing.T) {
	table := tableAt(t, Writing)
	if err := table.Add("a", 8, start); !errors.Is(err, ErrExists) {
		t.Errorf("got %v, want ErrExists", err)
	}
	if value, state, _ := table.Get("a", start); value != 7 || state != Writing {
		t.Errorf("got %d in %s", value, state)
	}
}
