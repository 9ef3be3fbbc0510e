package profiles

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
)

// ChangedFunctions labels the functions in head's profiles that hold changed lines, the most sampled first.
func ChangedFunctions(head Set, changed *artifacts.ChangedFiles) []string {
	c := &comparison{functions: map[string]*function{}}
	c.read(head, 1, changed)
	samples := map[string]float64{}
	for _, s := range c.samples {
		var counted []string
		for _, f := range s.frames {
			if !f.edited {
				continue
			}
			if label := Label(f.at.name, placeOf(f.at.file, int64(f.at.line))); !slices.Contains(counted, label) {
				counted = append(counted, label)
				samples[label] += s.samples[1]
			}
		}
	}
	return slices.SortedFunc(maps.Keys(samples), func(a, b string) int {
		return cmp.Or(cmp.Compare(samples[b], samples[a]), cmp.Compare(a, b))
	})
}

// holdsChange reports whether a function of head's holds changed lines.
func holdsChange(at *site, changed *artifacts.ChangedFiles) bool {
	if changed == nil || at.origin == platform {
		return false
	}
	return slices.ContainsFunc(changed.Lines[pathIn(changed, at)], func(r [2]int) bool { return r[0] <= at.line && at.line <= r[1] })
}

// moduleVersion is in the trimmed path of a Go module's file, but not in that of its vendored copy.
var moduleVersion = regexp.MustCompile(`@v\d[^/]*/`)

// pathIn finds a function's file among the changed ones. Outside the repository, as in a container, an installed copy
// or a trimmed path, it goes by how the paths end: a whole path of the user's, or else a file's name and its folder.
func pathIn(changed *artifacts.ChangedFiles, at *site) (found string) {
	name, inside := strings.CutPrefix(at.file, changed.Root+"/")
	if inside && changed.Root != "" && (at.in.Name == "" || changed.Lines[name] != nil) {
		return name
	}
	ending := "/" + path.Base(path.Dir(at.file)) + "/" + path.Base(at.file)
	if at.in.Name != "" { // many packages have a lib/index.js
		file := moduleVersion.ReplaceAllString(at.file, "/")
		ending = file[max(0, strings.LastIndex(file, "/"+path.Base(at.in.Name)+"/")):]
	}
	for name := range changed.Lines {
		alike := strings.HasSuffix("/"+name, ending) || at.in.Name == "" && strings.HasSuffix("/"+at.file, "/"+name)
		if alike && cmp.Or(cmp.Compare(len(name), len(found)), cmp.Compare(name, found)) > 0 {
			found = name
		}
	}
	return found
}
