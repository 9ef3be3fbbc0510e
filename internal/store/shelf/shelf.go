// Package shelf lists and prunes what an artifacts folder holds.
package shelf

import (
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
	Origin    artifacts.Origin
	// Comparison is the directory of the one that followed a run.
	Comparison string
	Newest     bool // in its folder
}

// Open reads the item in dir.
func Open(dir string) (Item, error) {
	if s, err := artifacts.OpenStudy(dir); err == nil {
		return Item{Dir: s.Dir, Name: s.Name, Question: s.Question, State: s.State, Started: s.Started, Origin: s.Origin}, nil
	}
	run, err := artifacts.Open(dir)
	if err != nil {
		return Item{}, err
	}
	item := Item{Dir: run.Dir, Name: run.Scenario.Name, State: run.State, Started: run.Epoch, Origin: run.Origin}
	if run.Comparison != "" {
		item.Comparison = filepath.Join(run.Dir, run.Comparison)
	}
	return item, nil
}

// Read is the items in root/<name>/<id>, oldest first. Whatever else is there is not ours.
func Read(root string) (items []Item) {
	for _, folder := range store.Dirs(root) {
		var own []Item
		for _, dir := range store.Dirs(folder) {
			if item, err := Open(dir); err == nil && item.Dir == dir {
				own = append(own, item)
			}
		}
		if len(own) > 0 {
			Sort(own)
			own[len(own)-1].Newest = true
		}
		items = append(items, own...)
	}
	Sort(items)
	return items
}

// Sort puts the oldest first.
func Sort(items []Item) {
	slices.SortStableFunc(items, func(a, b Item) int { return a.Started.Compare(b.Started) })
}

// Size is the bytes in an item's files.
func (i Item) Size() (size int64) {
	_ = fs.WalkDir(os.DirFS(i.Dir), ".", func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // the rest still counts
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}

// Surplus is the items that must go, oldest first, for the rest to be no older than age and no larger than size;
// a zero is no limit. It spares the newest of each folder, what may still be running, the comparison of a run that stays,
// and what a user has renamed.
func Surplus(items []Item, now time.Time, age time.Duration, size int64) (surplus []Item, freed, left int64) {
	sizes, needed := make([]int64, len(items)), map[string]bool{}
	for i, item := range items {
		sizes[i] = item.Size()
		left += sizes[i]
	}
	// A run starts before its comparison, so its fate is known first.
	for i, item := range items {
		old := now.Sub(item.Started)
		spared := item.Newest || !store.Named(item.Dir) || needed[item.Dir] || item.State == artifacts.Running && old < 24*time.Hour
		if !spared && (age > 0 && old > age || size > 0 && left > size) {
			surplus, freed, left = append(surplus, item), freed+sizes[i], left-sizes[i]
		} else {
			needed[item.Comparison] = true
		}
	}
	return surplus, freed, left
}
