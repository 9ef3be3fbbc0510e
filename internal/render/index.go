package render

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/html"
	"github.com/perfcage/perfcage/internal/render/stages"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/store/shelf"
)

// IndexFile is the page over an artifacts folder.
const IndexFile = "index.html"

// mostIndexed is how many of the newest runs and studies an index has.
const mostIndexed = 3000

// IsIndex reports whether a file is an index of ours.
func IsIndex(path string) bool {
	page, _ := os.ReadFile(path)
	return bytes.Contains(page, []byte(html.IndexTitle+" · perfcage</title>"))
}

// SaveIndex writes the page over the runs that were just judged and the others that are kept, and links their pages back to it.
func SaveIndex(ctx context.Context, path string, judged []stages.Stage, kept []shelf.Item) error {
	shelf.Sort(kept)
	var all []html.Kept
	type identity struct {
		name     string
		question artifacts.Question
		started  int64
	}
	seen := map[identity]bool{}
	for _, item := range kept[max(0, len(kept)-mostIndexed):] {
		id := identity{item.Name, item.Question, item.Started.UnixNano()}
		if seen[id] {
			continue
		}
		seen[id] = true
		k := html.Kept{Item: item, Judged: slices.ContainsFunc(judged, func(s stages.Stage) bool {
			return item.Question == "" && s.Run != nil && s.Run.Epoch.Equal(item.Started) && s.Scenario == item.Name ||
				s.Run != nil && s.Comparison != nil && filepath.Base(s.Comparison.Dir) == filepath.Base(item.Dir)
		})}
		// Judging thousands of runs again would take minutes, so each stands as it was last reported.
		if report, err := os.ReadFile(filepath.Join(item.Dir, JSONFile)); err != nil || json.Unmarshal(report, &k.Reported) != nil {
			k.Reported.Verdict, k.Reported.Summary = analyze.Invalid, "it has no report; perfcage report writes one"
		}
		all = append(all, k)
		linkUp(filepath.Join(item.Dir, HTMLFile), path, html.IndexTitle)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || ctx.Err() != nil {
		return err
	}
	return store.Write(path, func(w io.Writer) error { return html.Index(w, filepath.Dir(path), judged, all) })
}

// linkUp gives a page its link to the one above it. A page that cannot be changed does without.
func linkUp(page, above, label string) {
	before, _ := os.ReadFile(page)
	if after := html.LinkUp(before, filepath.Dir(page), above, label); !bytes.Equal(before, after) {
		_ = store.Write(page, func(w io.Writer) error {
			_, err := w.Write(after)
			return err
		})
	}
}

// studyAbove is the study that holds dir, or nil.
func studyAbove(dir string) *artifacts.Study {
	for range 3 {
		dir = filepath.Join(dir, "..")
		if study, err := artifacts.OpenStudy(dir); err == nil && study.Dir == dir {
			return study
		}
	}
	return nil
}

// above is the page of the study that holds dir, or else the index of its artifacts folder, if there is one.
func above(dir string) (page, label string) {
	if study := studyAbove(dir); study != nil {
		return filepath.Join(study.Dir, HTMLFile), "The whole " + string(study.Question)
	}
	if index := filepath.Join(dir, "..", "..", IndexFile); IsIndex(index) {
		return index, html.IndexTitle
	}
	return "", ""
}
