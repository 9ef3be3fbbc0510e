// Package store makes the folders under the artifacts root and writes files into them whole.
package store

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

// Latest is the link, beside a scenario's runs, to the newest of them.
const Latest = "latest"

var unsafeInName = regexp.MustCompile(`[^\pL\pN_.=+-]+`)

// Folder is where the runs of a name are kept.
func Folder(root, name string) string {
	folder := []rune(strings.Trim(unsafeInName.ReplaceAllString(name, "-"), ".-"))
	if len(folder) == 0 {
		folder = []rune("scenario")
	}
	return filepath.Join(root, string(folder[:min(len(folder), 80)]))
}

// Dirs is the folders in a folder, by name. Links are not among them.
func Dirs(folder string) (dirs []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(folder, entry.Name()))
		}
	}
	return dirs
}

// NewDir makes root/<name>/<id>, which no other caller gets. Ids sort by time.
func NewDir(root, name string, now time.Time) (string, error) {
	parent := Folder(root, name)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", WriteError{err}
	}
	dir := filepath.Join(parent, now.UTC().Format("20060102-150405-")+strings.ToLower(rand.Text()[:6]))
	if err := os.Mkdir(dir, 0o777); err != nil {
		dropLatest(dir)
		return "", WriteError{err}
	}
	return dir, nil
}

var ownName = regexp.MustCompile(`^(before-)?\d{8}-\d{6}-[a-z2-7]{6}$`)

// Named reports whether a directory has a name that this package gave it, as a user's copy has not.
func Named(dir string) bool { return ownName.MatchString(filepath.Base(dir)) }

// MarkLatest points the Latest link beside dir at it. Where it cannot, as on a file system without
// links, it leaves none rather than one to an older run.
func MarkLatest(dir string) {
	staged := filepath.Join(dir, Latest)
	latest := filepath.Join(filepath.Dir(dir), Latest)
	if os.Symlink(filepath.Base(dir), staged) == nil && os.Rename(staged, latest) == nil {
		return
	}
	dropLatest(dir)
	if os.Rename(staged, latest) != nil {
		_ = os.Remove(staged)
	}
}

// dropLatest clears the name Latest beside dir. Archives and CI caches turn the link into a
// folder, which may be the only copy of its run, and so is moved aside.
func dropLatest(dir string) {
	latest := filepath.Join(filepath.Dir(dir), Latest)
	if err := os.Remove(latest); err != nil && !errors.Is(err, os.ErrNotExist) {
		_ = os.Rename(latest, filepath.Join(filepath.Dir(dir), "before-"+filepath.Base(dir)))
	}
}

// Write replaces the file at path with what fill writes, or leaves it as it was.
func Write(path string, fill func(io.Writer) error) error {
	staged := path + "." + rand.Text()[:6] + ".tmp"
	f, err := os.Create(staged)
	if err != nil {
		return WriteError{err}
	}
	out := bufio.NewWriter(f)
	err = fill(out)
	err = cmp.Or(Failed(out.Flush()), Failed(f.Close()), err)
	if err == nil {
		err = Failed(os.Rename(staged, path))
	}
	if err != nil {
		_ = os.Remove(staged)
	}
	return err
}

// WriteJSON is Write for one JSON document.
func WriteJSON(path string, v any) error {
	return Write(path, func(w io.Writer) error { return EncodeJSON(w, v) })
}

// EncodeJSON writes v indented, with < and > as they are, and no CI command.
func EncodeJSON(w io.Writer, v any) error {
	e := json.NewEncoder(text.GuardJSON(w))
	e.SetIndent("", "  ")
	e.SetEscapeHTML(false)
	return e.Encode(v)
}
