package figure

import (
	"fmt"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
)

// ShardHead names the cells of [Shard].
func ShardHead() []string {
	return []string{"shard", "host", "operations", "ok", "p50", "p99", "behind", "trouble"}
}

// Shard is one's row.
func Shard(s artifacts.ShardRow) []string {
	figures := []string{units.Count(s.Planned), units.Count(s.OK), units.Duration(s.P50), units.Duration(s.P99), units.Duration(s.Behind)}
	if s.Planned == 0 {
		figures = []string{"-", "-", "-", "-", "-"}
	}
	return append(append([]string{fmt.Sprintf("%d/%d", s.Index, s.Of), s.Host}, figures...), string(s.Trouble))
}
