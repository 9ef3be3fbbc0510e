package side

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/study/snapshot"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/view"
)

// A phase is what a session is for.
type phase int

const (
	reading  phase = iota // the scenario and its compose files
	building              // its steps, or a test's program
	running               // a round, or the steps that run once
)

// A session is the life of one view of a side.
type session struct {
	*Side
	phase   phase
	view    *view.View
	places  *scenario.Places
	abort   context.CancelCauseFunc
	began   time.Time
	own     []string // folders that no other side has
	private []string // those outside that it has an overlay of

	mu      sync.Mutex
	seen    use
	temps   map[string]bool // what it has made for itself in a shared folder
	made    []string        // the folders that it has made where none could be private
	inputs  *inputs         // nil but in a build
	watched func() []string // ends the watch on the changed files
	binds   []string        // folders outside that its containers may write to
}

// errAgain ends a build or a round that was about to write to a place that the sides share.
var errAgain = errors.New("it was started again, with a private copy of a folder that it writes to")

// open puts the side back as its snapshot has it, and makes a view of that.
func (s *Side) open(p phase, places *scenario.Places, abort context.CancelCauseFunc) (_ *session, err error) {
	if s.refusal != nil {
		return nil, s.refusal
	}
	if err := s.restore(); err != nil {
		if errors.Is(err, fs.ErrPermission) && s.group.needs.Containers {
			err = fmt.Errorf("%w; keep a container's data in a named volume", err)
		}
		return nil, fmt.Errorf("putting the files of %s back as they were: %w", s.Name, err)
	}
	n := &session{Side: s, phase: p, places: places, abort: abort, began: time.Now(), seen: newUse(), temps: map[string]bool{}}
	n.own = []string{s.group.home}
	if places.Scratch != "" {
		n.own = append(n.own, source.RealPath(places.Scratch))
	}
	var spec view.Spec
	if s.tree != nil {
		spec.Unset = source.Variables
	}
	if p == building && s.tree != nil {
		n.inputs, spec.Lookups, spec.Unset = newInputs(), true, slices.Concat(source.Variables, passing)
	}
	if s.group.notObserved == nil && (p != running || s.Observe) {
		spec.Observer, n.watched = n.observe, view.WatchOpens(n.watchList())
	}
	spec.Mounts = n.mounts()
	if n.view, err = view.Open(spec); err != nil {
		n.close()
		return nil, fmt.Errorf("making a view for %s: %w", s.Name, err)
	}
	places.View, places.Programs, places.Mount = n.view, s.ownPrograms(), n.locate
	return n, nil
}

// restore also copies the dependencies that a side has since been seen to write to.
func (s *Side) restore() error {
	s.group.mu.Lock()
	defer s.group.mu.Unlock()
	at := slices.IndexFunc(s.mounted, func(name string) bool { return s.group.copied[name] })
	for ; at >= 0; at = slices.IndexFunc(s.mounted, func(name string) bool { return s.group.copied[name] }) {
		name := s.mounted[at]
		s.mounted = slices.Delete(s.mounted, at, at+1)
		err := s.amend(func() error {
			return snapshot.Copy(filepath.Join(s.group.workspace(), name), filepath.Join(s.checkout(), name), dependencyCache)
		})
		if err != nil {
			return err
		}
	}
	return s.files.Restore()
}

// overlays is the folder of what they need, in a side's home and among its files.
const overlays = "overlays"

func (n *session) close() {
	n.view.Close()
	if n.watched != nil {
		n.conclude(n.watched())
	}
	_ = proc.RemoveAll(filepath.Join(n.home, overlays)) // the cage goes in the end
	n.group.mu.Lock()
	defer n.group.mu.Unlock()
	maps.DeleteFunc(n.group.temps, func(_ string, owner *Side) bool { return owner == n.Side })
}

// Inside calls read with a view of the side, in which to read its scenario.
func (s *Side) Inside(read func(*view.View) error) error {
	n, err := s.open(reading, &scenario.Places{}, func(error) {})
	if err != nil {
		return err
	}
	err = read(n.view)
	n.close()
	return cmp.Or(s.refusal, err)
}

// Enter is [engine.Side.Enter].
func (s *Side) Enter(places *scenario.Places, abort context.CancelCauseFunc) (err error) {
	s.again = false
	s.now, err = s.open(running, places, abort)
	return err
}

// Keep is [engine.Side.Keep].
func (s *Side) Keep() error {
	n := s.now
	s.now = nil
	n.close()
	if _, err := s.files.Take(); err != nil {
		return fmt.Errorf("keeping what the set-up of %s has made: %w", s.Name, err)
	}
	return s.Enter(n.places, n.abort)
}

// Leave is [engine.Side.Leave].
func (s *Side) Leave() {
	if s.now != nil {
		s.now.close()
		s.now.clearTemps()
		s.now = nil
	}
}

// Again reports, once, that the last round was ended so that the next can have a private folder more.
func (s *Side) Again() bool {
	again := s.again
	s.again = false
	return again
}

// Refusal is why the side, whatever it is set against, cannot be compared. It is nil if it can.
func (s *Side) Refusal() error { return s.refusal }

// Made is where this program finds a file that the side's steps have made, during a round. It is empty for any other.
func (s *Side) Made(path string) string {
	if s.now == nil {
		return ""
	}
	s.now.mu.Lock()
	defer s.now.mu.Unlock()
	s.now.seen.loaded[source.RealPath(path)] = true
	made := s.now.view.Path(path)
	if info, err := os.Stat(made); err != nil || snapshot.StampOf(info).Changed < s.laidOut.UnixNano() {
		return ""
	}
	return made
}
