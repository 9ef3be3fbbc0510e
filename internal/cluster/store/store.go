// Package store is all that the reference cluster keeps in etcd: the workers'
// registrations, the data set that calls read, and the results of tasks.
package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/perfcage/perfcage/internal/cluster/node"
	"github.com/perfcage/perfcage/internal/cluster/workload"
)

const (
	workersPrefix = "/cluster/workers/"
	recordsPrefix = "/cluster/records/"
	resultsPrefix = "/cluster/results/"

	recordSize = 256
	maxTxnOps  = 128 // etcd's default limit

	connectTimeout = 30 * time.Second
	retryPause     = 200 * time.Millisecond
)

// Store is a connection to etcd.
type Store struct {
	client *clientv3.Client
}

// Open connects to etcd and waits for its first answer.
func Open(ctx context.Context, address string, options ...grpc.DialOption) (*Store, error) {
	client, err := clientv3.New(clientv3.Config{
		Endpoints:   []string{address},
		DialOptions: node.DialOptions(options...),
	})
	if err != nil {
		return nil, fmt.Errorf("etcd at %s: %w", address, err)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if _, err := client.Get(ctx, workersPrefix); err != nil {
		_ = client.Close()
		return nil, fmt.Errorf("etcd at %s does not answer: %w", address, err)
	}
	return &Store{client}, nil
}

// Close closes the connection.
func (s *Store) Close() {
	_ = s.client.Close() // It reports its own cancellation as an error.
}

// Seed writes the data set. Doing so again changes no value.
func (s *Store) Seed(ctx context.Context) error {
	puts := make([]clientv3.Op, workload.Records)
	for key := range uint32(workload.Records) {
		record := make([]byte, recordSize)
		binary.BigEndian.PutUint64(record, workload.Value(key))
		puts[key] = clientv3.OpPut(recordKey(key), string(record))
	}
	if _, err := s.commit(ctx, puts); err != nil {
		return fmt.Errorf("writing the data set: %w", err)
	}
	return nil
}

// Read returns one record's value, by a linearizable read.
func (s *Store) Read(ctx context.Context, key uint32) (uint64, error) {
	response, err := s.client.Get(ctx, recordKey(key))
	if err != nil {
		return 0, fmt.Errorf("reading %s: %w", recordKey(key), err)
	}
	if len(response.Kvs) != 1 || len(response.Kvs[0].Value) != recordSize {
		return 0, fmt.Errorf("%s is missing or damaged; restarting the coordinator writes it again", recordKey(key))
	}
	return binary.BigEndian.Uint64(response.Kvs[0].Value), nil
}

// commit applies ops in order, in as few transactions as etcd allows, and returns the last revision.
func (s *Store) commit(ctx context.Context, ops []clientv3.Op) (revision int64, err error) {
	for batch := range slices.Chunk(ops, maxTxnOps) {
		response, err := s.client.Txn(ctx).Then(batch...).Commit()
		if err != nil {
			return 0, err
		}
		revision = response.Header.Revision
	}
	return revision, nil
}

func recordKey(key uint32) string { return fmt.Sprintf("%s%04d", recordsPrefix, key) }

// pause waits before another try, and reports whether one is still wanted.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}
