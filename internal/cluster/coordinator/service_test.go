package coordinator

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/internal/cluster/clusterpb"
	"github.com/perfcage/perfcage/internal/cluster/slots"
)

const ttl = 5 * time.Second

func newService() *Service { return NewService(slots.Config{Prefix: "s", TTL: ttl, Hold: time.Minute}) }

// acquire returns once the client has a slot or is waiting for one. A client that gives up gets nil.
func acquire(ctx context.Context, s *Service) <-chan *clusterpb.AcquireSlotResponse {
	got := make(chan *clusterpb.AcquireSlotResponse, 1)
	go func() {
		slot, _ := s.AcquireSlot(ctx, &clusterpb.AcquireSlotRequest{})
		got <- slot
	}()
	synctest.Wait()
	return got
}

func release(t *testing.T, s *Service, slot *clusterpb.AcquireSlotResponse) {
	t.Helper()
	if _, err := s.ReleaseSlot(t.Context(), &clusterpb.ReleaseSlotRequest{Slot: slot.GetSlot()}); err != nil {
		t.Fatal(err)
	}
	synctest.Wait()
}

func TestClientsAreServedInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService()
		first, second, third := acquire(t.Context(), s), acquire(t.Context(), s), acquire(t.Context(), s)
		s.Join("a", 1)
		release(t, s, <-first)
		if len(second) != 1 || len(third) != 0 {
			t.Fatalf("second served: %d, third served: %d", len(second), len(third))
		}
	})
}

func TestAnUnusedSlotGoesToTheNextClientAtItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newService(), time.Now()
		s.Join("a", 1)
		<-acquire(t.Context(), s)
		<-acquire(t.Context(), s)
		if waited := time.Since(start); waited != ttl {
			t.Fatalf("waited %v, want %v", waited, ttl)
		}
	})
}

func TestAClientThatGivesUpTakesNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService()
		s.Join("a", 1)
		held := <-acquire(t.Context(), s)
		ctx, giveUp := context.WithCancel(t.Context())
		impatient, patient := acquire(ctx, s), acquire(t.Context(), s)
		giveUp()
		if slot := <-impatient; slot != nil {
			t.Fatalf("granted %v", slot)
		}
		release(t, s, held)
		if len(patient) != 1 {
			t.Fatal("the room did not go to the client that still waited")
		}
	})
}

func TestAWorkerThatLeftGetsNoSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService()
		s.Join("a", 8)
		s.Join("b", 1)
		s.Leave("a")
		if slot := <-acquire(t.Context(), s); slot.GetWorker() != "b" {
			t.Fatalf("granted %v", slot)
		}
	})
}
