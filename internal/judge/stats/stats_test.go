package stats

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func TestRankIsExactWhereFloatsAreNot(t *testing.T) {
	for _, c := range [][3]int{{1000, 999_000, 999}, {100, 990_000, 99}, {20, 990_000, 20}, {1, 1, 1}, {4, 500_000, 2}, {5, 500_000, 3}} {
		if got := Rank(c[0], c[1]); got != c[2] {
			t.Errorf("Rank(%d, %d) = %d, want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestSelectAgreesWithSortingAndWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 7, smallSample, smallSample + 1, 30_001} {
		for _, spread := range []int{1, 12, 62} {
			values := make([]int64, n)
			for i := range values {
				values[i] = random.Int64N(1 << (1 + random.IntN(spread)))
			}
			ranks := []int{1, Rank(n, 500_000), Rank(n, 500_000), Rank(n, 987_654), n}
			got, sorted := Select(n, func(i int) int64 { return values[i] }, ranks...), slices.Sorted(slices.Values(values))
			floats := make([]float64, n)
			for i, v := range sorted {
				floats[i] = float64(v)
			}
			for i, rank := range ranks {
				if got[i] != sorted[rank-1] {
					t.Errorf("n %d, rank %d: got %d, want %d", n, rank, got[i], sorted[rank-1])
				}
			}
			if want := stat.Quantile(0.987654, stat.Empirical, floats, nil); float64(got[3]) != want {
				t.Errorf("n %d: got %d, gonum has %v", n, got[3], want)
			}
		}
	}
}

func TestSupportFollowsTheBinomial(t *testing.T) {
	for ppm, want := range map[int]int{500_000: 5, 900_000: 29, 950_000: 59, 990_000: 299, 999_000: 2995} {
		if Needed(ppm) != want || !Supports(true, want, 0, ppm, 1) || Supports(true, want-1, 0, ppm, 1) {
			t.Errorf("ppm %d: needs %d, want %d", ppm, Needed(ppm), want)
		}
	}
	for _, c := range []struct{ n, supported, refuted int }{{300, 0, 7}, {1000, 4, 16}, {3000, 20, 40}} {
		p99 := func(met bool, over int) bool { return Supports(met, c.n, over, 990_000, 1) }
		if !p99(true, c.supported) || p99(true, c.supported+1) || !p99(false, c.refuted) || p99(false, c.refuted-1) {
			t.Errorf("n %d: the boundaries are not %d and %d", c.n, c.supported, c.refuted)
		}
	}
}

func TestBurstTellsClustersFromScatter(t *testing.T) {
	if b := Burst(3000, func(i int) bool { return i%200 == 0 }); b != 1 {
		t.Errorf("scattered: %v", b)
	}
	if b := Burst(3000, func(i int) bool { return i >= 10 && i < 25 }); b < 14 || b > 16 {
		t.Errorf("one burst of 15: %v", b)
	}
}
