package engine

import (
	"errors"
	"slices"
	"testing"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

func TestARoundThatIsCalledOffKeepsOnlyItsOwnTrouble(t *testing.T) {
	plan, err := scenario.Resolve(schema.Scenario{Load: schema.Load{Target: schema.HTTP{URL: "http://127.0.0.1:1/"}, Count: 1}}, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, trouble := range [][]string{nil, {"the disk is full"}} {
		round := new(Engine).Begin(t.Context(), plan, t.TempDir(), nil)
		if trouble != nil {
			round.journal.Abort(errors.New(trouble[0]))
		}
		run, err := round.Finish(ErrCalledOff)
		if err != nil || run.State != artifacts.Aborted || !slices.Equal(run.Problems, trouble) {
			t.Errorf("%s with %q, %v; want it aborted with %q", run.State, run.Problems, err, trouble)
		}
	}
}
