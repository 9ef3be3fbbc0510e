package coordinator

import (
	"container/list"
	"context"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/slots"
)

// Service puts a lock, a clock and a queue of waiting clients around a slots.Table.
type Service struct {
	clusterpb.UnimplementedCoordinatorServer
	config slots.Config

	mu      sync.Mutex
	table   *slots.Table
	waiting list.List   // of chan slots.Slot, each with room for its one slot
	expiry  *time.Timer // runs while clients wait and some slot can expire
}

// NewService returns a service with no workers.
func NewService(config slots.Config) *Service {
	s := &Service{config: config, table: slots.New(config)}
	s.expiry = time.AfterFunc(config.TTL, func() { s.update(func() {}) })
	s.expiry.Stop()
	return s
}

// Join adds a worker.
func (s *Service) Join(address string, capacity int) {
	slog.Info("worker joined", "address", address, "slots", capacity)
	s.update(func() { s.table.Join(address, capacity) })
}

// Leave removes a worker whose lease has ended.
func (s *Service) Leave(address string) {
	slog.Info("worker left", "address", address)
	s.update(func() { s.table.Leave(address) })
}

// AcquireSlot implements clusterpb.CoordinatorServer.
func (s *Service) AcquireSlot(ctx context.Context, _ *clusterpb.AcquireSlotRequest) (*clusterpb.AcquireSlotResponse, error) {
	granted := make(chan slots.Slot, 1)
	var place *list.Element
	s.update(func() { place = s.waiting.PushBack(granted) })
	select {
	case slot := <-granted:
		return &clusterpb.AcquireSlotResponse{Slot: slot.ID, Worker: slot.Worker, TtlMs: uint32(s.config.TTL.Milliseconds())}, nil
	case <-ctx.Done():
		s.update(func() {
			s.waiting.Remove(place)
			if len(granted) > 0 { // The grant and the cancellation crossed.
				s.table.Release((<-granted).ID)
			}
		})
		return nil, status.FromContextError(ctx.Err()).Err()
	}
}

// ClaimSlot implements clusterpb.CoordinatorServer.
func (s *Service) ClaimSlot(_ context.Context, request *clusterpb.ClaimSlotRequest) (*clusterpb.ClaimSlotResponse, error) {
	var err error
	s.update(func() {
		err = s.table.Claim(slots.Slot{ID: request.GetSlot(), Worker: request.GetWorker()}, time.Now())
	})
	if err != nil {
		return nil, status.Errorf(codes.Aborted, "slot %q cannot be used: %v", request.GetSlot(), err)
	}
	return &clusterpb.ClaimSlotResponse{HoldMs: uint32(s.config.Hold.Milliseconds())}, nil
}

// ReleaseSlot implements clusterpb.CoordinatorServer.
func (s *Service) ReleaseSlot(_ context.Context, request *clusterpb.ReleaseSlotRequest) (*clusterpb.ReleaseSlotResponse, error) {
	s.update(func() { s.table.Release(request.GetSlot()) })
	return &clusterpb.ReleaseSlotResponse{}, nil
}

// ListWorkers implements clusterpb.CoordinatorServer.
func (s *Service) ListWorkers(context.Context, *clusterpb.ListWorkersRequest) (*clusterpb.ListWorkersResponse, error) {
	response := &clusterpb.ListWorkersResponse{}
	s.update(func() {
		for _, w := range s.table.Workers(time.Now()) {
			response.Workers = append(response.Workers, &clusterpb.WorkerInfo{
				Address: w.Address,
				Slots:   uint32(w.Capacity),
				Busy:    uint32(w.Busy),
			})
		}
	})
	return response, nil
}

// update makes a change under the lock, and then hands out whatever room there
// is. So no client ever waits while a worker has room.
func (s *Service) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	now := time.Now()
	for s.waiting.Len() > 0 {
		slot, ok := s.table.Grant(now)
		if !ok {
			if next, ok := s.table.NextExpiry(); ok {
				s.expiry.Reset(next.Sub(now))
			}
			return
		}
		s.waiting.Remove(s.waiting.Front()).(chan slots.Slot) <- slot
	}
	s.expiry.Stop()
}
