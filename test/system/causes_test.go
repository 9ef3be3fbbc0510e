package system

import "testing"

// The live scorecard's cases that rest on spans, which a busy machine blurs least, and on the cage.
func TestPlantedFaultsAreNamedInLiveRuns(t *testing.T) {
	s := newSandbox(t)
	scorecard := binary(t, "./test/scorecard")
	for _, name := range []string{"one bad worker", "lock, without spans", "throttling throughout"} {
		s.startProgram(scorecard, "live", "-only", name).wait().expect(0, name)
	}
}
