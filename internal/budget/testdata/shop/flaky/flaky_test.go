package flaky

import "testing"

func TestSum(t *testing.T) {
	t.Run("carry", func(t *testing.T) { t.Error("got 3, want <4>") })
}
