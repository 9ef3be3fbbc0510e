package worker

import (
	"container/list"
	"sync"
)

// cache keeps the most recently used records. Records never change, so nothing goes stale.
type cache struct {
	size int

	mu     sync.Mutex
	byKey  map[uint32]*list.Element
	recent list.List // of record, most recently used first
}

type record struct {
	key   uint32
	value uint64
}

func newCache(size int) *cache {
	return &cache{size: size, byKey: map[uint32]*list.Element{}}
}

func (c *cache) get(key uint32) (value uint64, hit bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.byKey[key]
	if e == nil {
		return 0, false
	}
	c.recent.MoveToFront(e)
	return e.Value.(record).value, true
}

func (c *cache) put(key uint32, value uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey[key] != nil {
		return // Two calls missed at once.
	}
	c.byKey[key] = c.recent.PushFront(record{key, value})
	if c.recent.Len() > c.size {
		delete(c.byKey, c.recent.Remove(c.recent.Back()).(record).key)
	}
}
