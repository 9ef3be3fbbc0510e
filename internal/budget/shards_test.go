package budget

import (
	"slices"
	"testing"
	"time"
)

func TestShardsAreEvenAndRunEachTestOnce(t *testing.T) {
	shards := read(t, recorded(t, "pass")).Split(2)
	if gap := (shards[0].Time - shards[1].Time).Abs(); gap > 150*time.Millisecond {
		t.Errorf("shards of %v and %v", shards[0].Time, shards[1].Time)
	}
	want := [][]string{
		{"go test -skip '^(TestTable)$' example.com/shop/cart"},
		{"go test -run '^(TestTable)$' example.com/shop/cart", "go test example.com/shop/pay"},
	}
	for i, shard := range shards {
		if !slices.Equal(shard.Commands, want[i]) {
			t.Errorf("shard %d runs %q", i+1, shard.Commands)
		}
	}
}

func TestSpareShardsRunNothing(t *testing.T) {
	shards := read(t, recorded(t, "fail")).Split(2)
	if !slices.Equal(shards[0].Commands, []string{"go test example.com/shop/flaky"}) || len(shards[1].Commands) != 0 {
		t.Errorf("got %+v", shards)
	}
}
