package store

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
)

// LeaseTTL is how long a worker stays registered after its last heartbeat.
const LeaseTTL = 2 * time.Second

// Register lists a worker under a lease and sends heartbeats until ctx ends or
// leave is called. A worker that loses its lease, because it was paused say,
// registers again. leave returns once the lease has been given up.
func (s *Store) Register(ctx context.Context, worker *clusterpb.WorkerInfo) (leave func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	lease, err := s.register(ctx, worker)
	if err != nil {
		cancel()
		return nil, fmt.Errorf("registering in etcd: %w", err)
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		for s.heartbeat(ctx, lease); pause(ctx); s.heartbeat(ctx, lease) {
			renewed, err := s.register(ctx, worker)
			if err != nil {
				slog.Warn("lease lost; cannot register again", "error", err)
				continue
			}
			slog.Warn("lease lost; registered again")
			lease = renewed
		}
		revokeCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = s.client.Revoke(revokeCtx, lease) // If this fails, the lease expires.
	}()
	return func() { cancel(); <-left }, nil
}

func (s *Store) register(ctx context.Context, worker *clusterpb.WorkerInfo) (clientv3.LeaseID, error) {
	value, err := protojson.Marshal(worker)
	if err != nil {
		return 0, err
	}
	lease, err := s.client.Grant(ctx, int64(LeaseTTL/time.Second))
	if err != nil {
		return 0, err
	}
	_, err = s.client.Put(ctx, workersPrefix+worker.GetAddress(), string(value), clientv3.WithLease(lease.ID))
	return lease.ID, err
}

// heartbeat returns when ctx ends or the lease is lost.
func (s *Store) heartbeat(ctx context.Context, lease clientv3.LeaseID) {
	beats, err := s.client.KeepAlive(ctx, lease)
	for open := err == nil; open; {
		_, open = <-beats
	}
}

// Members is told of workers as they come and go.
type Members interface {
	Join(address string, slots int)
	Leave(address string)
}

// WatchWorkers keeps members up to date until ctx ends.
func (s *Store) WatchWorkers(ctx context.Context, members Members) {
	w := watcher{members: members, known: map[string]int64{}}
	for {
		err := w.follow(ctx, s.client)
		if !pause(ctx) {
			return
		}
		slog.Warn("the watch on workers ended; starting it again", "error", err)
	}
}

type watcher struct {
	members Members
	known   map[string]int64 // the revision of each registration that members has been told of
}

// follow lists the workers and then watches from that revision, so that no change falls between.
func (w *watcher) follow(ctx context.Context, client *clientv3.Client) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	list, err := client.Get(ctx, workersPrefix, clientv3.WithPrefix())
	if err != nil {
		return err
	}
	gone := maps.Clone(w.known)
	for _, kv := range list.Kvs {
		delete(gone, string(kv.Key))
		w.put(kv)
	}
	for key := range gone {
		w.remove(key)
	}
	for change := range client.Watch(ctx, workersPrefix, clientv3.WithPrefix(), clientv3.WithRev(list.Header.Revision+1)) {
		if err := change.Err(); err != nil {
			return err
		}
		for _, event := range change.Events {
			if event.Type == clientv3.EventTypeDelete {
				w.remove(string(event.Kv.Key))
			} else {
				w.put(event.Kv)
			}
		}
	}
	return ctx.Err()
}

func (w *watcher) put(kv *mvccpb.KeyValue) {
	key := string(kv.Key)
	if w.known[key] == kv.ModRevision {
		return
	}
	var worker clusterpb.WorkerInfo
	if err := protojson.Unmarshal(kv.Value, &worker); err != nil {
		slog.Warn("ignoring a registration that cannot be read", "key", key, "error", err)
		return
	}
	w.known[key] = kv.ModRevision
	w.members.Join(strings.TrimPrefix(key, workersPrefix), int(worker.GetSlots()))
}

func (w *watcher) remove(key string) {
	delete(w.known, key)
	w.members.Leave(strings.TrimPrefix(key, workersPrefix))
}
