package store

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// Results expire, or a long load would fill etcd. All that are written within
// one leaseReuse share a lease.
const (
	resultTTL  = 2 * time.Minute
	leaseReuse = 30 * time.Second
)

// Results is the writer plugin that commits tasks' results to etcd.
type Results struct {
	store *Store

	mu      sync.Mutex
	lease   clientv3.LeaseID
	granted time.Time
}

// Results returns the writer plugin.
func (s *Store) Results() *Results { return &Results{store: s} }

// Write stores each call's output and then the digest, so that a reader who
// finds the digest finds the outputs too. It returns the digest's revision.
func (r *Results) Write(ctx context.Context, id string, outputs []uint64, digest uint64) (int64, error) {
	lease, err := r.currentLease(ctx)
	if err != nil {
		return 0, fmt.Errorf("leasing room for results: %w", err)
	}
	put := func(name string, value uint64) clientv3.Op {
		return clientv3.OpPut(resultsPrefix+id+"/"+name, strconv.FormatUint(value, 10), clientv3.WithLease(lease))
	}
	var puts []clientv3.Op
	for call, output := range outputs {
		puts = append(puts, put(strconv.Itoa(call), output))
	}
	revision, err := r.store.commit(ctx, append(puts, put("digest", digest)))
	if err != nil {
		return 0, fmt.Errorf("committing the result: %w", err)
	}
	return revision, nil
}

func (r *Results) currentLease(ctx context.Context) (clientv3.LeaseID, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.granted) > leaseReuse {
		lease, err := r.store.client.Grant(ctx, int64(resultTTL/time.Second))
		if err != nil {
			return 0, err
		}
		r.lease, r.granted = lease.ID, time.Now()
	}
	return r.lease, nil
}
