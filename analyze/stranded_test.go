package analyze

import (
	"testing"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

func TestRecoveryWaitsForWhatAHungProcessHeld(t *testing.T) {
	const ms = time.Millisecond
	d := newDraft()
	d.Faults = []artifacts.Fault{{At: 1200 * ms, Action: "pause", Process: "w-1"}, {At: 1600 * ms, Action: "kill", Process: "w-1"}}
	d.samples[21].Done = 1615 * ms
	r, err := Check(t.Context(), d.store(t), CheckOptions{SLOs: []string{"p50 < 1s", "recovery < 1s"}})
	if err != nil {
		t.Fatal(err)
	}
	if got := r.Recoveries; r.Verdict != Pass || got[0].Took != 415*ms || got[1].Took != 15*ms {
		t.Errorf("%s: %+v", r.Verdict, got)
	}
}
