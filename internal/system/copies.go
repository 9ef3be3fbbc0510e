package system

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// Copies are the members' folders as their set-up left them. They outlast a round.
type Copies struct {
	Dir  string
	kept sync.Map // by member's name
}

func (c *Copies) has(m *scenario.Member) bool {
	if c == nil {
		return false
	}
	_, kept := c.kept.Load(m.Name)
	return kept
}

// needsSetUp reports whether there are steps that run once, and have not.
func (s Setting) needsSetUp() bool {
	return slices.ContainsFunc(slices.Concat(s.Plan.SetUp()...), func(m *scenario.Member) bool { return !s.Copies.has(m) })
}

// setUp runs the steps that run once, and copies the folders. The processes are stopped for that,
// and not frozen: a database then has nothing to recover, and the first round is like the rest.
func setUp(ctx context.Context, setting Setting) (*System, error) {
	s, err := startOnFreePorts(ctx, setting, true)
	if err != nil {
		return s, err
	}
	s.Stop(ctx)
	// It has been stopped, and must not be again.
	stopped := s.instances(s.Plan.Members())
	clear(s.running)
	for _, in := range stopped {
		if in.Exit().Forced {
			s.Warn("%s was killed before its folder was copied, so the copy lacks whatever it had not written", in.Name)
		}
	}
	for _, m := range s.Plan.Members() {
		if err := s.keep(ctx, m); err != nil {
			s.Copies.kept.Clear()
			return s, err
		}
	}
	if s.AfterSetUp != nil {
		err = s.AfterSetUp()
	}
	return s, err
}

// due is those of the steps that this start runs.
func (s *System) due(steps []scenario.Command) []scenario.Command {
	return slices.DeleteFunc(slices.Clone(steps), func(c scenario.Command) bool { return c.Once != s.settingUp })
}

// runBefore runs a member's before steps, of which a first that is initdb may be in the copy.
func (s *System) runBefore(ctx context.Context, m *scenario.Member) error {
	steps := s.due(m.Before)
	if len(steps) == 0 || !steps[0].Initdb || s.Copies == nil || len(s.Plan.SetUp()) > 0 {
		return s.RunSteps(ctx, m, steps)
	}
	if !s.Copies.has(m) {
		folder := s.Places.Folder(m.Name)
		earlier, _ := os.ReadDir(folder) // another process's work may be the round's own
		if err := s.RunSteps(ctx, m, steps[:1]); err != nil {
			return err
		}
		if len(earlier) == 0 && holdsCluster(folder) {
			_ = s.keep(ctx, m) // without a copy, the next round runs the step
		}
	}
	return s.RunSteps(ctx, m, steps[1:])
}

// holdsCluster reports whether initdb made its data directory in the folder, and not elsewhere.
func holdsCluster(folder string) bool {
	for _, pattern := range []string{"PG_VERSION", "*/PG_VERSION"} {
		if found, _ := filepath.Glob(filepath.Join(folder, pattern)); len(found) > 0 {
			return true
		}
	}
	return false
}

func (s *System) keep(ctx context.Context, m *scenario.Member) error {
	if err := s.copyFolder(ctx, m, s.Places.Folder(m.Name), filepath.Join(s.Copies.Dir, m.Name)); err != nil {
		return err
	}
	s.Copies.kept.Store(m.Name, true)
	return nil
}

// freshFolder leaves a member's folder empty, or as its set-up left it.
func (s *System) freshFolder(m *scenario.Member) error {
	folder := s.Places.Folder(m.Name)
	if s.Copies.has(m) {
		return s.copyFolder(s.alive, m, filepath.Join(s.Copies.Dir, m.Name), folder)
	}
	return emptyFolder(m, folder)
}

func emptyFolder(m *scenario.Member, folder string) error {
	err := os.RemoveAll(folder)
	if err == nil {
		err = os.MkdirAll(folder, 0o755)
	}
	if err != nil {
		return fmt.Errorf("the scratch folder of %s: %w", m.Name, err)
	}
	return nil
}

func (s *System) copyFolder(ctx context.Context, m *scenario.Member, from, to string) error {
	if err := emptyFolder(m, to); err != nil {
		return err
	}
	if err := s.copyFiles(ctx, m, from+"/.", to); err != nil {
		return fmt.Errorf("copying the folder of %s: %w; see that TMPDIR has room for it twice", m.Name, err)
	}
	return nil
}

// copyFiles leaves the work to cp, which keeps owners, modes, times, links and holes.
func (s *System) copyFiles(ctx context.Context, m *scenario.Member, from, to string) error {
	var said strings.Builder
	spec := proc.Spec{Name: m.Name + ".step", Command: []string{"cp", "-a", from, to}, Env: os.Environ(), Dir: filepath.Dir(from), Output: &said}
	if err := proc.Run(ctx, s.Cage, spec, scenario.StepTimeout); err != nil {
		first, _, _ := strings.Cut(said.String(), "\n")
		return fmt.Errorf("cp %w: %s", err, first)
	}
	return nil
}
