package side

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/study/source"
	"github.com/perfcage/perfcage/internal/system/container"
	"github.com/perfcage/perfcage/internal/system/view"
)

// Findings are what the observed builds and rounds of two sides have shown.
type Findings struct {
	Changed *artifacts.ChangedFiles // nil without a source
	// OneAtATime says why the two must not run at once. It is empty if they may.
	OneAtATime string
	// Outside says that a side connects to a server which the scenario does not start, or that nothing could tell.
	Outside  bool
	Warnings []string
}

// A pair is a base and a head.
type pair struct {
	*Group
	sides   [2]*Side
	changes []source.Change
	// sameWords says that their scenarios build and start them by the same commands.
	sameWords bool
}

// Check fails, with the path and the remedy, if a comparison of two observed sides would not be one of their code.
func (g *Group) Check(ctx context.Context, base, head *Side, sameWords bool) (found Findings, err error) {
	if g.notObserved != nil {
		found.Warnings = []string{fmt.Sprintf("nothing has checked that each side ran its own code, apart from the other: %v", g.notObserved)}
		found.Outside = true
		return found, nil
	}
	p := pair{Group: g, sides: [2]*Side{base, head}, sameWords: sameWords}
	found.OneAtATime, found.Warnings = p.rivalry()
	found.Outside = base.used.callsOut() || head.used.callsOut()
	if g.Source == nil {
		return found, p.sharedFiles()
	}
	if p.changes, err = base.tree.Changes(ctx, head.tree.Revision); err != nil {
		return found, err
	}
	found.Changed = p.changedFiles()
	found.Changed.Root = head.root()
	if found.Changed.Lines, err = base.tree.ChangedLines(ctx, head.tree.Revision, p.changes); err != nil {
		found.Warnings = append(found.Warnings, fmt.Sprintf("causes do not know which lines changed: %v", err))
	}
	for _, check := range []func() error{p.sharedFiles, p.warmCaches, p.missingFiles, p.installedCopies, p.ownCode, p.dependencies} {
		if err := check(); err != nil {
			return found, err
		}
	}
	return found, nil
}

// both is the names that are in one set of each side, in order.
func (p pair) both(of func(use) set) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(of(p.sides[0].used))), func(name string) bool { return !of(p.sides[1].used)[name] })
}

// rivalry finds what the two would fight over, or load together.
func (p pair) rivalry() (why string, warnings []string) {
	if held := p.both(func(u use) set { return u.held }); len(held) > 0 {
		why = "both sides use " + held[0]
	}
	for _, address := range p.both(func(u use) set { return u.connected }) {
		if !(container.Bind{Source: address}).IsEngine() { // each side's steps speak to it of their own containers
			why = cmp.Or(why, "both sides connect to "+address)
			warnings = append(warnings, fmt.Sprintf("both sides connect to %s, which the scenario does not start. They take turns with it, but it keeps "+
				"what earlier rounds did, and no change to it is measured; start it as a process to compare it too", address))
		}
	}
	return why, warnings
}

func (u use) callsOut() bool {
	for address, foreign := range u.connected {
		if foreign && !(container.Bind{Source: address}).IsEngine() {
			return true
		}
	}
	return false
}

// sharedFiles refuses a side that was given what the other wrote, in a place that could not be made private.
func (p pair) sharedFiles() error {
	for i, writer := range p.sides {
		reader := p.sides[1-i]
		for _, path := range slices.AppendSeq(slices.Sorted(maps.Keys(reader.used.found)), maps.Keys(reader.used.noticed)) {
			switch {
			case !writer.used.changed[path] && (!writer.used.appended[path] || !reader.used.found[path]):
			case writer.used.held[path] && reader.used.held[path]: // one at a time, each makes its own, and none is left
			case p.Source == nil && p.sameWords && !writer.used.held[path]: // a scenario against itself builds one program twice
			default:
				return fmt.Errorf("%s wrote %s, which %s uses, and that place cannot be made private; build into ${build.dir} "+
					"(as with GOBIN or CARGO_TARGET_DIR set to it), and keep a round's files in ${self.dir}", writer.Name, path, reader.Name)
			}
		}
	}
	return nil
}

// warmCaches refuses sides that both took over a cache which head had filled in an earlier run. They show that it is theirs
// to make by trying to, and that it is full by adding nothing.
func (p pair) warmCaches() error {
	var changedAt time.Time
	for _, name := range pathsOf(p.changes) {
		if info, err := os.Stat(filepath.Join(p.workspace(), name)); err == nil && info.ModTime().After(changedAt) {
			changedAt = info.ModTime()
		}
	}
	cache, _ := os.UserCacheDir()
	disposable, head := append(tempFolders(), "/var/cache", cache), p.sides[1].used
	for _, folder := range p.both(func(u use) set { return u.expected }) {
		beneath := func(names set) bool {
			for name := range names {
				if name != folder && view.Within(folder, name) {
					return true
				}
			}
			return false
		}
		holdsWork := view.Within(folder, p.workspace()) || view.Within(folder, p.home)
		if changedAt.IsZero() || !within(disposable, filepath.Dir(folder)) || holdsWork ||
			slices.ContainsFunc([]set{head.expected, head.wrote, head.appended, head.changed}, beneath) {
			continue
		}
		if file := writtenSince(folder, changedAt); file != "" {
			return fmt.Errorf("both sides use %s, which an earlier run of the change has filled, as with %s; "+
				"remove it, and keep such a folder in ${self.dir} or the repository", folder, filepath.Base(file))
		}
	}
	return nil
}

// missingFiles refuses a side that needed what its checkout could not be given. A build that copies a pointer of Git LFS along
// has not needed it, if the other side has the same and no process reads the copy.
func (p pair) missingFiles() error {
	for i, s := range p.sides {
		pointers := map[string]error{}
		for _, name := range slices.Sorted(maps.Keys(s.tree.Missing)) {
			id, others := source.Pointer(s.kept(name)), source.Pointer(p.sides[1-i].kept(name))
			beneath := func(sought string) bool { return view.Within(name, sought) }
			needed := s.used.readLive[name] || s.used.read[name] && id != others
			if needed || id == "" && slices.ContainsFunc(slices.Collect(maps.Keys(s.used.sought)), beneath) {
				return fmt.Errorf("%s needs a file that cannot be had: %w", s.Name, s.tree.Missing[name])
			} else if id != "" {
				pointers[id] = s.tree.Missing[name]
			}
		}
		for name := range s.used.readLive {
			if len(pointers) > 0 && pointers[source.Pointer(s.kept(name))] != nil {
				return fmt.Errorf("%s needs a file that cannot be had: %w", s.Name, pointers[source.Pointer(s.kept(name))])
			}
		}
	}
	return nil
}

// kept is where a file that the side used is now, by the name under which its use is noted. No round has changed it there.
func (s *Side) kept(name string) string {
	if !filepath.IsAbs(name) && within(s.mounted, name) {
		return filepath.Join(s.group.workspace(), name)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(s.checkout(), name)
	}
	if rest, own := strings.CutPrefix(name, s.files.Live+"/"); own {
		return filepath.Join(s.files.Kept, rest)
	}
	return name
}

// ownCode refuses a base that is the same system as head, whatever the change.
func (p pair) ownCode() error {
	base := p.sides[0]
	for name := range base.used.read {
		own := base.checkedOut[name] && !p.isAlike(filepath.Join(p.workspace(), name))
		if own || base.isProgram(name) {
			return nil
		}
	}
	described := func(changed string) bool { // or something under it, if it is a link to a folder
		return slices.ContainsFunc(slices.Collect(maps.Keys(base.used.described)), func(name string) bool { return view.Within(changed, name) })
	}
	if base.used.mounted || !p.sameWords || slices.ContainsFunc(pathsOf(p.changes), described) {
		return nil
	}
	return fmt.Errorf("%s used no file of %s, so both sides would be the same system; %s", base.Name, p.workspace(), buildIt)
}

// buildIt is the remedy for a system that does not come from its repository.
const buildIt = "make the system from source in the scenario's build steps, into ${build.dir}, and start it from there; a Go test can use perf.Build or perf.Prebuilt"

func (p pair) changedFiles() *artifacts.ChangedFiles {
	changed := &artifacts.ChangedFiles{Count: len(p.changes)}
	for i, into := range []*[]string{&changed.ReadByBase, &changed.ReadByHead} {
		s, names := p.sides[i], []string{}
		copies := s.copiesOf(pathsOf(p.changes), func(name string) bool { return view.Within(s.files.Live, name) })
		used := set{} // with the folders above, since one may be a submodule or a link
		for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(s.used.read)), maps.Keys(s.used.described)) {
			for ; filepath.IsLocal(name) && !used[name]; name = filepath.Dir(name) {
				used[name] = true
			}
		}
		for _, c := range p.changes {
			name := []string{c.From, c.To}[i]
			if used[name] || copies[name] != "" {
				names = append(names, name)
			}
		}
		*into = names
	}
	return changed
}

// Described notes the file, as its view names it, from which the side's scenario was read.
func (s *Side) Described(path string) {
	s.used.described[strings.TrimPrefix(path, s.root()+"/")] = true
}

func isLocal(address string) bool {
	at, err := netip.ParseAddrPort(address)
	return err != nil || at.Addr().IsLoopback() || at.Addr().IsUnspecified()
}
