// Package client runs tasks on the reference cluster and checks their results.
package client

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/node"
)

// attempts bounds how many slots one task may use up. Each attempt on a dead
// worker makes the coordinator less likely to choose it again.
const attempts = 16

// Client talks to one coordinator and its workers. It is safe for concurrent use.
type Client struct {
	coordinator string

	mu    sync.Mutex
	conns map[string]*grpc.ClientConn
}

// New returns a client that connects when it is first used.
func New(coordinator string) *Client {
	return &Client{coordinator: coordinator, conns: map[string]*grpc.ClientConn{}}
}

// Close closes all connections.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var errs []error
	for _, conn := range c.conns {
		errs = append(errs, conn.Close())
	}
	clear(c.conns)
	return errors.Join(errs...)
}

// Workers returns the workers that hold a lease.
func (c *Client) Workers(ctx context.Context) ([]*clusterpb.WorkerInfo, error) {
	conn, err := c.conn(c.coordinator)
	if err != nil {
		return nil, err
	}
	response, err := clusterpb.NewCoordinatorClient(conn).ListWorkers(ctx, &clusterpb.ListWorkersRequest{})
	if err != nil {
		return nil, fmt.Errorf("listing workers: %w", err)
	}
	return response.GetWorkers(), nil
}

// Run acquires a slot, submits the task and waits for its result. When the
// worker or the slot is lost it starts again, so a task may run more than once.
func (c *Client) Run(ctx context.Context, task *clusterpb.Task) (*clusterpb.WaitResponse, error) {
	conn, err := c.conn(c.coordinator)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		slot, err := clusterpb.NewCoordinatorClient(conn).AcquireSlot(ctx, &clusterpb.AcquireSlotRequest{})
		if err != nil {
			return nil, fmt.Errorf("acquiring a slot: %w", err)
		}
		result, err := c.runIn(ctx, slot, task)
		if err == nil {
			return result, nil
		}
		if code := status.Code(err); attempt == attempts || (code != codes.Unavailable && code != codes.Aborted) {
			return nil, fmt.Errorf("worker %s: %w", slot.GetWorker(), err)
		}
	}
}

func (c *Client) runIn(ctx context.Context, slot *clusterpb.AcquireSlotResponse, task *clusterpb.Task) (*clusterpb.WaitResponse, error) {
	conn, err := c.conn(slot.GetWorker())
	if err != nil {
		return nil, err
	}
	worker := clusterpb.NewWorkerClient(conn)
	submitted, err := worker.Submit(ctx, &clusterpb.SubmitRequest{Slot: slot.GetSlot(), Task: task})
	if err != nil {
		return nil, err
	}
	return worker.Wait(ctx, &clusterpb.WaitRequest{Id: submitted.GetId()})
}

func (c *Client) conn(address string) (*grpc.ClientConn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns[address] == nil {
		conn, err := node.Dial(address)
		if err != nil {
			return nil, fmt.Errorf("address %q: %w", address, err)
		}
		c.conns[address] = conn
	}
	return c.conns[address], nil
}
