package spans

import (
	"slices"

	"github.com/perfcage/perfcage/artifacts"
)

// cutPauses takes out of each operation's trace the time that is no latency, such as its user's
// thinking: what followed a pause moves up. The system's spans keep their lengths.
func (s *Store) cutPauses() {
	pause := slices.Index(s.Ops, Operation{artifacts.GeneratorService, artifacts.PauseSpan})
	if pause < 0 {
		return
	}
	for root := int32(0); root < int32(s.Len()); root = s.After[root] {
		var cut, pausedUntil int64
		for child := root + 1; child < s.After[root]; child = s.After[child] {
			start, earlier := s.Start[child], cut
			if s.Op[child] == uint32(pause) {
				cut += s.Dur[child]
				pausedUntil = start + s.Dur[child]
				s.Dur[child] = 0
			} else {
				earlier -= min(cut, max(0, pausedUntil-start))
			}
			for i := child; i < s.After[child]; i++ {
				s.Start[i] = max(0, s.Start[i]-earlier)
			}
		}
		s.Dur[root] = max(0, s.Dur[root]-cut)
	}
}
