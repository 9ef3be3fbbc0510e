package analyze

import (
	"context"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/judge"
	"github.com/perfcage/perfcage/internal/judge/metrics"
)

// roundsForMoves are enough to tell a move from noise.
const roundsForMoves = 8

// moves is what moved most among the system's own metrics, in the rounds of base and of head.
func moves(ctx context.Context, base, head []*artifacts.Run) []Move {
	var tables [2][]*metrics.Table
	for side, runs := range [2][]*artifacts.Run{base, head} {
		for _, run := range runs[:min(len(runs), roundsForMoves)] {
			if run.MetricsLines == 0 {
				continue
			}
			// A round that cannot be read was reported when it was judged.
			if in, err := judge.Open(ctx, run.Dir, 0); err == nil && in.Scrapes() != nil {
				tables[side] = append(tables[side], in.Scrapes())
			}
		}
	}
	return metrics.Moved(tables)
}
