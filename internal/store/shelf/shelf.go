// Package shelf lists and prunes what an artifacts folder holds.
package shelf

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
)

// An Item is a stored run or study.
type Item struct {
	Dir, Name string
	Question  artifacts.Question // empty for a run
	State     artifacts.State
	Started   time.Time
	Used      time.Time // a study may have gone on later
	Origin    artifacts.Origin
	// Comparison is the directory of the one that followed a run.
	Comparison string
	Newest     bool // in its folder
}

// Open reads the item in dir.
func Open(dir string) (Item, error) {
	if s, err := artifacts.OpenStudy(dir); err == nil {
		return Item{
			Dir:      s.Dir,
			Name:     s.Name,
			Question: s.Question,
			State:    s.State,
			Started:  s.Started,
			Used:     cmp.Or(s.Used, s.Started),
			Origin:   s.Origin,
		}, nil
	}
	run, err := artifacts.Open(dir)
	if err != nil {
		return Item{}, err
	}
	item := Item{Dir: run.Dir, Name: run.Scenario.Name, State: run.State, Started: run.Epoch, Used: run.Epoch, Origin: run.Origin}
	if run.Comparison != "" {
		item.Comparison = filepath.Join(run.Dir, run.Comparison)
	}
	return item, nil
}

// Read is the items in root/<name>/<id>, oldest first, and the directories named as ours that cannot be opened.
// Whatever else is there is not ours.
func Read(root string) (items []Item, unreadable []string) {
	for _, folder := range store.Dirs(root) {
		var own []Item
		for _, dir := range store.Dirs(folder) {
			if item, err := Open(dir); err == nil && item.Dir == dir {
				own = append(own, item)
			} else if store.Named(dir) && holdsOwnFile(dir) {
				unreadable = append(unreadable, dir)
			}
		}
		if len(own) > 0 {
			Sort(own)
			own[len(own)-1].Newest = true
		}
		items = append(items, own...)
	}
	Sort(items)
	return items, unreadable
}

// holdsOwnFile is false for the folder of a pruned run, which has only a user's files left.
func holdsOwnFile(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return ownFile.MatchString(e.Name()) })
}

// Sort puts first those that were last used longest ago.
func Sort(items []Item) {
	slices.SortStableFunc(items, func(a, b Item) int { return a.Used.Compare(b.Used) })
}

// Size is the bytes that perfcage wrote for an item.
func (i Item) Size() (size int64) {
	own, _ := i.Files()
	for _, path := range own {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
	}
	return size
}

// Surplus is the items that must go, oldest first, for the rest to be no older than age and no larger than size;
// a zero is no limit. It spares the newest of each folder, what may still be running, the comparison of a run that stays,
// and what a user has renamed.
func Surplus(items []Item, now time.Time, age time.Duration, size int64) (surplus []Item, freed, left int64) {
	sizes := make([]int64, len(items))
	needed := map[string]bool{}
	for i, item := range items {
		sizes[i] = item.Size()
		left += sizes[i]
	}
	// A run starts before its comparison, so its fate is known first.
	for i, item := range items {
		old := now.Sub(item.Used)
		latest, _ := os.Readlink(filepath.Join(filepath.Dir(item.Dir), store.Latest))
		spared := item.Newest || latest == filepath.Base(item.Dir) || !store.Named(item.Dir) ||
			needed[item.Dir] || item.State == artifacts.Running && old < 24*time.Hour
		if !spared && (age > 0 && old > age || size > 0 && left > size) {
			surplus = append(surplus, item)
			freed += sizes[i]
			left -= sizes[i]
		} else {
			needed[item.Comparison] = true
		}
	}
	return surplus, freed, left
}
