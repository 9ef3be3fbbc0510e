package turn

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/perfcage/perfcage/internal/text/progress"
)

func TestSecondTakerWaitsForTheFirstOrGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, start, said := t.TempDir(), time.Now(), new(strings.Builder)
		say := Wait{Say: progress.New(said)}
		release, err := Take(t.Context(), path, say)
		if err != nil || said.Len() > 0 {
			t.Fatalf("a free lock: %v, and it said %q", err, said)
		}
		time.AfterFunc(2*time.Second, release)

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := Take(impatient, path, say); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v while the lock was held", err)
		}
		second, err := Take(t.Context(), path, say)
		if told := strings.Count(said.String(), "waiting"); err != nil || time.Since(start) < 2*time.Second || told != 2 {
			t.Fatalf("took it after %s, told %d times: %v", time.Since(start), told, err)
		}
		defer second()
		began := time.Now()
		_, err = Take(t.Context(), path, Wait{Limit: time.Minute})
		if !errors.Is(err, ErrOutOfTime) || !strings.Contains(err.Error(), "has the lock on "+path) || time.Since(began) != time.Minute {
			t.Errorf("a wait of a minute gave %v after %s", err, time.Since(began))
		}
	})
}
