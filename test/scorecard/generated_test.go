package main

import (
	"os"
	"testing"
)

// A small, seeded part of the scorecard, held to its targets.
func TestGeneratedFaultsAreNamedAndNothingIsInvented(t *testing.T) {
	s := scorer{t.TempDir(), 700}
	cases, wrong := 2*len(faultKinds), 0
	for seed := range uint64(cases) {
		o, err := s.fault(t.Context(), seed)
		if err != nil {
			t.Fatal(err)
		}
		if o.wrong != "" {
			wrong++
			t.Logf("%s, %s", o.group, o.wrong)
		}
	}
	if 10*wrong > cases {
		t.Errorf("the first cause is wrong in %d of %d cases", wrong, cases)
	}
	for seed := range uint64(6) {
		if o, err := s.control(t.Context(), seed); err != nil || o.wrong != "" {
			t.Errorf("control: %s %v", o.wrong, err)
		}
	}
}

func TestRealFaultsAreNamedAndNothingIsInvented(t *testing.T) {
	const dir = "../../../shared/incidents"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the public traces are not beside this checkout")
	}
	if err := incidents(t.Context(), dir, false); err != nil {
		t.Error(err)
	}
}
