package side

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/study/snapshot"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/view"
)

// ProgramAt is where the side keeps its own version of a test's program, which its processes then find in that one's place.
func (s *Side) ProgramAt(known, identity string) string {
	own := filepath.Join(s.files.Live, "programs", identity, filepath.Base(known))
	if rel, inside := s.relative(known); inside {
		own = filepath.Join(s.checkout(), rel)
	} else if _, absent := os.Stat(known); absent == nil && s.group.noView == nil {
		s.shown = append(s.shown, view.Mount{At: source.RealPath(known), From: own})
	}
	s.programs[known], s.programs[source.RealPath(known)] = own, own
	return own
}

// Install gives the side a program that was built beforehand, in place of the one that a test knows.
func (s *Side) Install(known, program string) error {
	own := s.ProgramAt(known, fmt.Sprint(len(s.programs)))
	return s.amend(func() error {
		return errors.Join(os.MkdirAll(filepath.Dir(own), 0o755), snapshot.Copy(source.RealPath(program), own))
	})
}

// ownPrograms is nil where a view does the work.
func (s *Side) ownPrograms() *strings.Replacer {
	if s.group.noView == nil || len(s.programs) == 0 {
		return nil
	}
	var pairs []string
	for _, known := range slices.Backward(slices.Sorted(maps.Keys(s.programs))) { // a name comes before one that it starts with
		pairs = append(pairs, known, s.programs[known])
	}
	return strings.NewReplacer(pairs...)
}

// isProgram reports whether a file that the side used is its own version of a test's program.
func (s *Side) isProgram(name string) bool {
	if !filepath.IsAbs(name) {
		name = s.File(name)
	}
	return s.programs[name] != "" || slices.Contains(slices.Collect(maps.Values(s.programs)), name)
}
