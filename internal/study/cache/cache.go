// Package cache keeps folders from one process to the next: what the builds of revisions have made.
//
// A folder has one holder at a time, by an flock that the kernel lets go however the holder dies.
// So a holder may find the remains of unfinished work, and must mark what it has finished.
package cache

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/system/turn"
	"github.com/perfcage/perfcage/internal/text/progress"
)

const (
	mostBytes   = 2 << 30
	mostEntries = 32
	// sizeFile holds an entry's size, and its time is that of the entry's last use.
	sizeFile = "size"
)

var entryName = regexp.MustCompile(`^[0-9a-f]{32}$`)

// ErrNone means that there is no cache, and the caller should do without.
var ErrNone = errors.New("there is no cache")

// Key is a digest of parts, from which none can be read back.
func Key(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}

// Entry is a folder that is held.
type Entry struct {
	Dir  string
	lock *os.File
}

// longestWait is short, since a holder only copies, and whoever waits can do without.
const longestWait = 2 * time.Second

// Hold waits for the folder of a [Key], which is empty the first time. If another keeps it, there is [ErrNone].
func Hold(ctx context.Context, key string, say *progress.Printer) (*Entry, error) {
	root, err := makeRoot()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(root, key)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set PERF_CACHE to a folder of your own, or to off", err)
	}
	e, err := lock(ctx, dir, turn.Wait{Say: say, Limit: longestWait})
	if e == nil && (err == nil || errors.Is(err, turn.ErrOutOfTime)) {
		return nil, ErrNone
	}
	return e, err
}

// Folder is where the cache is, or would be. It is empty if there is to be none.
func Folder() string {
	switch asked := os.Getenv("PERF_CACHE"); asked {
	case "off":
		return ""
	case "":
		home, err := os.UserCacheDir()
		if err != nil {
			return ""
		}
		return filepath.Join(home, "perfcage", "bases")
	default:
		folder, _ := filepath.Abs(filepath.Join(asked, "bases"))
		return folder
	}
}

// makeRoot fails only for a folder that was asked for: a machine without a home works uncached.
func makeRoot() (string, error) {
	root := Folder()
	if root == "" || os.Getenv("PERF_CACHE") == "" && (os.MkdirAll(root, 0o755) != nil || syscall.Access(root, 2) != nil) {
		return "", ErrNone
	}
	return root, nil
}

// lock gives nil, nil if another has just removed dir.
func lock(ctx context.Context, dir string, wait turn.Wait) (*Entry, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = wait.Lock(ctx, f, "a cached build", "PERF_CACHE")
	locked, _ := f.Stat()
	named, _ := os.Stat(dir)
	if err == nil && os.SameFile(locked, named) {
		return &Entry{dir, f}, nil
	}
	_ = f.Close()
	return nil, err
}

// Release lets the folder go, and removes those used longest ago while the cache is too large.
func (e *Entry) Release() {
	_ = os.WriteFile(filepath.Join(e.Dir, sizeFile), strconv.AppendInt(nil, measure(e.Dir), 10), 0o644)
	prune(filepath.Dir(e.Dir), mostBytes, mostEntries)
	_ = e.lock.Close()
}

// prune leaves alone what is held, and whatever is not an entry.
func prune(root string, bytes int64, entries int) {
	type usage struct {
		dir  string
		size int64
		used time.Time
	}
	var all []usage
	listed, _ := os.ReadDir(root)
	for _, entry := range listed {
		if !entry.IsDir() || !entryName.MatchString(entry.Name()) {
			continue
		}
		u := usage{dir: filepath.Join(root, entry.Name())}
		if info, err := os.Stat(filepath.Join(u.dir, sizeFile)); err == nil {
			written, _ := os.ReadFile(filepath.Join(u.dir, sizeFile))
			u.size, _ = strconv.ParseInt(string(written), 10, 64)
			u.used = info.ModTime()
		} else { // its first holder is at work, or was killed
			u.size = measure(u.dir)
		}
		all = append(all, u)
	}
	slices.SortFunc(all, func(a, b usage) int { return cmp.Or(b.used.Compare(a.used), cmp.Compare(a.dir, b.dir)) })
	for i, u := range all {
		bytes -= u.size
		if bytes >= 0 && i < entries {
			continue
		}
		if e, _ := lock(context.Background(), u.dir, turn.Wait{Limit: -1}); e != nil {
			_ = proc.RemoveAll(e.Dir)
			_ = e.lock.Close()
		}
	}
}

func measure(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // the rest still counts
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
