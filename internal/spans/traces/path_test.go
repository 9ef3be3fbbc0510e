package traces

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/spans"
)

// trace builds "A 0-100; B<A 10-20 consumer": span B, child of A, from 10 to 20.
func trace(t *testing.T, text string) *spans.Store {
	t.Helper()
	var all []spans.Span
	for part := range strings.SplitSeq(text, "; ") {
		var names string
		var start, end int64
		if _, err := fmt.Sscanf(part, "%s %d-%d", &names, &start, &end); err != nil {
			t.Fatalf("%q: %v", part, err)
		}
		s := spans.Span{Trace: 1, ID: uint64(names[0]), Name: names[:1], Start: start, Dur: end - start}
		if len(names) > 1 {
			s.Parent = uint64(names[2])
		}
		s.Kind = map[string]spans.Kind{"producer": spans.Producer, "consumer": spans.Consumer}[part[strings.LastIndex(part, " ")+1:]]
		all = append(all, s)
	}
	return spans.Build(all)
}

// The numbered cases have the times of the test cases of Jaeger UI and of Uber's CRISP. CRISP counts
// a tolerated overlap twice; here it goes to the later sibling.
func TestCriticalPath(t *testing.T) {
	for _, c := range []struct{ name, spans, path string }{
		{"Jaeger 1", "C 1-101; D<C 20-40; E<C 50-60", "C 1-20, D 20-40, C 40-50, E 50-60, C 60-101"},
		{"Jaeger 2", "X 1-101; A<X 10-50; C<X 20-60", "X 1-20, C 20-60, X 60-101"},
		{"Jaeger 3", "A 100-140; B<A 200-500", "A 100-140"},
		{"Jaeger 4", "A 1-31; B<A 40-80; C<B 50-60", "A 1-31"},
		{"Jaeger 5", "A 1-31 producer; B<A 10-20 consumer; C<B 12-14", "A 1-31"},
		{"Jaeger 6", "A 1-30; B<A 15-35; C<B 10-25", "A 1-15, C 15-25, B 25-30"},
		{"Jaeger 7", "A 1-30; B<A 15-35; C<B 20-40", "A 1-15, B 15-20, C 20-30"},
		{"Jaeger 8", "A 10-30; B<A 5-35", "B 10-30"},
		{"Jaeger 9", "A 10-30; B<A 1-5", "A 10-30"},
		{"CRISP 1", "A 0-100", "A 0-100"},
		{"CRISP 2", "A 0-100; B<A 10-60", "A 0-10, B 10-60, A 60-100"},
		{"CRISP 3", "A 0-100; B<A 0-100", "B 0-100"},
		{"CRISP 4", "A 0-100; B<A 10-60; C<B 20-30", "A 0-10, B 10-20, C 20-30, B 30-60, A 60-100"},
		{"CRISP 5 and 6", "A 0-100; B<A 10-30; C<A 40-50; D<A 60-90", "A 0-10, B 10-30, A 30-40, C 40-50, A 50-60, D 60-90, A 90-100"},
		{"CRISP 7", "A 0-100; B<A 10-110; C<B 40-50", "A 0-10, B 10-40, C 40-50, B 50-100"},
		{"CRISP 8", "A 0-100; B<A 10-70; C<B 20-120", "A 0-10, B 10-20, C 20-70, A 70-100"},
		{"CRISP 9", "A 0-100; B<A 110-160; C<B 120-150; D<A 60-90", "A 0-60, D 60-90, A 90-100"},
		{"CRISP 10", "A 0-1000; B<A 10-210; C<A 209-309; D<A 308-608", "A 0-10, B 10-209, C 209-308, D 308-608, A 608-1000"},
		{"CRISP 11", "A 0-100; B<A 30-60", "A 0-30, B 30-60, A 60-100"},
		{"CRISP 12 and 13", "A 0-100; B<A 10-70; C<B 25-45; D<B 30-50", "A 0-10, B 10-30, D 30-50, B 50-70, A 70-100"},
		{"CRISP 14", "A 0-80; B<A 10-30; C<A 20-45; D<A 40-65", "A 0-10, B 10-30, A 30-40, D 40-65, A 65-80"},
		{"CRISP 15", "A 0-100; B<A 10-20; C<A 25-35; D<A 40-50; E<A 55-65; F<A 70-80; G<A 85-100",
			"A 0-10, B 10-20, A 20-25, C 25-35, A 35-40, D 40-50, A 50-55, E 55-65, A 65-70, F 70-80, A 80-85, G 85-100"},
		{"CRISP 17", "A 0-100; B<A 20-70; C<B 30-50; D<A 80-90", "A 0-20, B 20-30, C 30-50, B 50-70, A 70-80, D 80-90, A 90-100"},
		{"CRISP 18", "A 0-250; B<A 10-110; C<B 30-40; D<B 50-60; E<B 70-80; F<A 120-220; G<F 140-200; H<G 150-170; I<G 180-190",
			"A 0-10, B 10-30, C 30-40, B 40-50, D 50-60, B 60-70, E 70-80, B 80-110, A 110-120, " +
				"F 120-140, G 140-150, H 150-170, G 170-180, I 180-190, G 190-200, F 200-220, A 220-250"},
		{"CRISP 19 to 21", "A 0-600; B<A 10-210; C<A 205-305; D<A 300-600", "A 0-10, B 10-205, C 205-300, D 300-600"},
		{"CRISP 22", "A 0-300; B<A 50-100; C<A 150-200; D<A 250-300", "A 0-50, B 50-100, A 100-150, C 150-200, A 200-250, D 250-300"},
		{"CRISP 23 to 25", "A 0-700; B<A 50-350; C<B 100-150; D<B 200-250; E<B 300-350; F<A 400-700; G<F 450-500; H<F 550-600; I<F 650-700",
			"A 0-50, B 50-100, C 100-150, B 150-200, D 200-250, B 250-300, E 300-350, A 350-400, " +
				"F 400-450, G 450-500, F 500-550, H 550-600, F 600-650, I 650-700"},
		{"touching siblings are in sequence", "A 0-30; B<A 0-10; C<A 10-30", "B 0-10, C 10-30"},
		{"of equal ends the earlier start wins", "A 0-30; B<A 10-30; C<A 5-30", "A 0-5, C 5-30"},
		{"an overlap of 1% is too much", "A 0-1000; B<A 0-510; C<A 500-1000", "A 0-500, C 500-1000"},
		{"a third start in the overlap", "A 0-1000; B<A 0-505; C<A 500-1000; D<A 502-600", "A 0-500, C 500-1000"},
		{"a root of no length has no pieces", "A 5-5; B<A 0-9", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := trace(t, c.spans)
			var pieces []string
			for _, p := range new(Walker).Path(s, 0) {
				pieces = append(pieces, fmt.Sprintf("%s %d-%d", s.Ops[s.Op[p.Span]].Name, p.Start, p.End))
			}
			if got := strings.Join(pieces, ", "); got != c.path {
				t.Errorf("\n got %s\nwant %s", got, c.path)
			}
		})
	}
}

func randomForest(seed uint64) *spans.Store {
	r := rand.New(rand.NewPCG(seed, 0))
	all := make([]spans.Span, 2000)
	for i := range all { // any parent at all: orphans, cycles and children far outside
		all[i] = spans.Span{Trace: uint64(i / 20), ID: uint64(1 + i%20), Parent: r.Uint64N(6), Start: r.Int64N(500), Dur: r.Int64N(600), Kind: spans.Kind(r.IntN(6))}
	}
	return spans.Build(all)
}

func TestPiecesCoverAnyRootExactlyAndOwnTimeIsWhatNoChildCovers(t *testing.T) {
	s := randomForest(1)
	var w Walker
	for _, e := range Entries(s) {
		for _, root := range e.Roots {
			now := s.Start[root]
			for _, p := range w.Path(s, root) {
				if p.Start != now || p.End <= p.Start || p.Start < s.Start[p.Span] || p.End > s.End(p.Span) || p.Span < root || p.Span >= s.After[root] {
					t.Fatalf("root %d: piece %+v after time %d", root, p, now)
				}
				now = p.End
			}
			var own int64
			for tick := s.Start[root]; tick < s.End(root); tick++ {
				covered := false
				for c := root + 1; c < s.After[root]; c = s.After[c] {
					covered = covered || s.Start[c] <= tick && tick < s.End(c)
				}
				if !covered {
					own++
				}
			}
			if now != s.End(root) || Own(s, root) != own {
				t.Fatalf("root %d ends at %d and its path at %d; own time is %d, want %d", root, s.End(root), now, Own(s, root), own)
			}
		}
	}
}

func TestAWalkerAllocatesNothingOnceWarm(t *testing.T) {
	s := randomForest(2)
	var w Walker
	if n := testing.AllocsPerRun(2, func() {
		for root := int32(0); int(root) < s.Len(); root = s.After[root] {
			w.Path(s, root)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestBandsAreNeverEmpty(t *testing.T) {
	for n, want := range map[int][3]int32{1: {0, 0, 1}, 2: {0, 0, 1}, 4: {1, 2, 1}, 30: {7, 21, 3}, 100: {25, 74, 5}, 1000: {250, 749, 10}} {
		roots := make([]int32, n)
		for i := range roots {
			roots[i] = int32(i)
		}
		typical, tail := Bands(roots)
		if got := [3]int32{typical[0], slices.Max(typical), int32(len(tail))}; got != want || tail[len(tail)-1] != int32(n-1) {
			t.Errorf("of %d, the first and last typical and the size of the tail are %v, want %v", n, got, want)
		}
	}
}
