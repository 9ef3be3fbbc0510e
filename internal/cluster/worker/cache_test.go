package worker

import "testing"

func TestCacheEvictsTheLeastRecentlyUsed(t *testing.T) {
	c := newCache(2)
	c.put(1, 10)
	c.put(2, 20)
	c.put(2, 20)
	c.get(1)
	c.put(3, 30)
	for key, want := range map[uint32]uint64{1: 10, 2: 0, 3: 30} {
		if got, hit := c.get(key); got != want || hit != (want != 0) {
			t.Errorf("key %d: got %d, hit %v", key, got, hit)
		}
	}
}

func TestCacheOfSizeZeroKeepsNothing(t *testing.T) {
	c := newCache(0)
	c.put(1, 10)
	if _, hit := c.get(1); hit {
		t.Error("hit")
	}
}
