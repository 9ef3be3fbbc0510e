package turn

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestSecondTakerWaitsForTheFirstOrGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, start, told := t.TempDir(), time.Now(), 0
		release, err := Take(t.Context(), path, func() { t.Error("a free lock made us wait") })
		if err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(2*time.Second, release)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := Take(impatient, path, func() { told++ }); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v while the lock was held", err)
		}
		second, err := Take(t.Context(), path, func() { told++ })
		if err != nil || time.Since(start) < 2*time.Second || told != 2 {
			t.Fatalf("took it after %s, told %d times: %v", time.Since(start), told, err)
		}
		second()
	})
}
