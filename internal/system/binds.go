package system

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

// A bindCopy stands in for a file or folder that a container may write to, so that no later round finds what it wrote.
// A side of a comparison needs none, since its files are put back.
type bindCopy struct {
	from, to string
	fill     sync.Once
	err      error
}

// planBindCopies makes one for each outermost bind that is writable, or holds one that is.
func (s *System) planBindCopies() error {
	if s.LastRound || s.Places.Mount != nil || s.Images.Engine.Elsewhere != "" {
		return nil
	}
	dir := filepath.Join(s.Places.Scratch, ".binds")
	for _, root := range writtenRoots(s.allBinds(), resolved(s.Places.Scratch)) {
		s.binds = append(s.binds, &bindCopy{from: root, to: filepath.Join(dir, strconv.Itoa(len(s.binds)))})
	}
	return cmp.Or(proc.RemoveAll(dir), os.Mkdir(dir, 0o700)) // the originals may lie where no other user can look
}

func (s *System) allBinds() (binds []container.Bind) {
	for _, m := range s.Plan.Containers() {
		binds = append(binds, m.Container.Binds(s.Places)...)
	}
	return binds
}

// writtenRoots leaves out the round's own folders, and what holds no data: devices, sockets and the kernel's files.
func writtenRoots(binds []container.Bind, scratch string) (roots []string) {
	var data []container.Bind
	for _, b := range binds {
		b.Source = resolved(b.Source)
		info, absent := os.Stat(b.Source)
		holds := func(dir string) bool { return view.Within(dir, b.Source) }
		if (absent != nil || info.IsDir() || info.Mode().IsRegular()) && !view.Within(b.Source, scratch) &&
			!slices.ContainsFunc([]string{scratch, "/dev", "/proc", "/run", "/sys"}, holds) {
			data = append(data, b)
		}
	}
	slices.SortFunc(data, func(a, b container.Bind) int { return cmp.Compare(a.Source, b.Source) })
	for _, b := range data {
		written := slices.ContainsFunc(data, func(inner container.Bind) bool { return inner.Writable && view.Within(b.Source, inner.Source) })
		if written && !slices.ContainsFunc(roots, func(root string) bool { return view.Within(root, b.Source) }) {
			roots = append(roots, b.Source)
		}
	}
	return roots
}

// resolved follows the links in as much of a path as there is.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(target, path)
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

// locator is the side's, or else leads to the copies. It makes an empty stand-in, without which no container is created.
func (s *System) locator() container.Locator {
	if len(s.binds) == 0 {
		return s.Places.Mount
	}
	return func(b container.Bind) (string, error) {
		path := resolved(b.Source)
		at := slices.IndexFunc(s.binds, func(c *bindCopy) bool { return view.Within(c.from, path) })
		if at < 0 || !slices.Contains(s.allBinds(), b) { // a secret's file is read where it is
			return b.Source, nil
		}
		to := s.binds[at].to + strings.TrimPrefix(path, s.binds[at].from)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return to, os.MkdirAll(to, 0o755)
		}
		return to, cmp.Or(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, nil, 0o644))
	}
}

// fillBindCopies is called before a container starts, so that the copies have what earlier steps wrote.
func (s *System) fillBindCopies(ctx context.Context, m *scenario.Member) error {
	for _, c := range s.binds {
		mounted := func(b container.Bind) bool { return view.Within(c.from, resolved(b.Source)) }
		if m.Container == nil || !slices.ContainsFunc(m.Container.Binds(s.Places), mounted) {
			continue
		}
		c.fill.Do(func() {
			if info, err := os.Stat(c.from); err == nil && info.IsDir() {
				c.err = s.copyFiles(ctx, m, c.from+"/.", c.to)
			} else if err == nil {
				c.err = s.copyFiles(ctx, m, c.from, c.to)
			}
		})
		if c.err != nil {
			return fmt.Errorf("each round of %s gets its own copy of %s, but %w; mount it with :ro, or use a named volume", m.Name, c.from, c.err)
		}
	}
	return nil
}
