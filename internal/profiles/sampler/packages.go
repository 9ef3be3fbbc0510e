package sampler

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/buildinfo"
	"debug/elf"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/internal/profiles"
)

// mostMetadata is more than the list of files of the largest Python distributions.
const mostMetadata = 8 << 20

// An inventory finds the packages that a process ran. It is taken while the side's files are still there.
type inventory struct {
	path     func(string) string // where one of the process's files can be read
	comments map[string]bool
	folders  map[string]map[string]profiles.Package // Python's, by the paths in each
}

// notePackages records the packages and the runtimes in a profile's comments. It includes those that have no sample
// where it can, since a package that is slow on one side may be too quick to be seen on the other.
func (n *namer) notePackages(p *profile.Profile) {
	files := map[string]bool{}
	for _, f := range p.Function {
		files[f.Filename] = true
	}
	for _, m := range n.perfMaps {
		for _, c := range m.codes {
			if at := strings.Index(c.label, " /"); at >= 0 {
				files[filepath.Dir(c.label[at+1:])+"/"] = true
			} else if _, file, ok := strings.Cut(c.label, " file://"); ok {
				files[filepath.Dir(file)+"/"] = true
			}
		}
	}
	in := newInventory(func(name string) string { return n.programs.path(n.container.path(n.view, name)) })
	for _, m := range p.Mapping {
		in.addBinary(m.File)
	}
	in.addSources(slices.Collect(maps.Keys(files)))
	p.Comments = append(p.Comments, slices.Sorted(maps.Keys(in.comments))...)
}

func newInventory(path func(string) string) *inventory {
	return &inventory{path, map[string]bool{}, map[string]map[string]profiles.Package{}}
}

func (in *inventory) add(name, version, at string) {
	if version != "" {
		in.comments[profiles.Package{Name: name, Version: version}.Comment(at)] = true
	}
}

// read returns nothing for a file that cannot be read, whose package then has no version.
func (in *inventory) read(name string) []byte {
	f, err := os.OpenFile(in.path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // only read
	content, _ := io.ReadAll(io.LimitReader(f, mostMetadata))
	return content
}

func (in *inventory) addSources(files []string) {
	seen := map[string]bool{}
	for _, file := range files {
		if name, folder := profiles.NodePackage(file); name != "" && !seen[folder] {
			seen[folder] = true
			var manifest struct{ Version string }
			_ = json.Unmarshal(in.read(filepath.Join(folder, "package.json")), &manifest) // as for one that is missing
			in.add(name, manifest.Version, folder)
		} else if strings.HasSuffix(file, ".py") && filepath.IsAbs(file) {
			in.addPython(file)
		}
	}
}

var javaVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="(.+)"`)

func (in *inventory) addBinary(file string) {
	switch name := filepath.Base(file); {
	case !filepath.IsAbs(file):
	case name == "libjvm.so":
		if m := javaVersion.FindSubmatch(in.read(filepath.Join(file, "../../../release"))); m != nil {
			in.add(profiles.JVM, string(m[1]), "")
		}
	case name == "node", name == "nodejs", strings.HasPrefix(name, "libnode.so"):
		in.add(profiles.Node, nodeVersion(in.path(file)), "")
	default:
		if info, err := buildinfo.ReadFile(in.path(file)); err == nil {
			in.addModules(info)
		}
	}
}

func (in *inventory) addModules(info *buildinfo.BuildInfo) {
	version, _, _ := strings.Cut(strings.TrimPrefix(info.GoVersion, "go"), " ")
	in.add(profiles.Go, version, "")
	in.add(info.Main.Path, profiles.OwnVersion, "")
	for _, m := range info.Deps {
		in.add(m.Path, cmp.Or(cmp.Or(m.Replace, m).Version, profiles.OwnVersion), "")
	}
}

// nodeRelease matches the inspector's name for the runtime, which is among its constants.
var nodeRelease = regexp.MustCompile(`node\.js/v(\d+\.\d+\.\d+)`)

// nodeVersion reads the program, since one of the user's is not to be run outside its cage.
func nodeVersion(path string) string {
	f, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close() //nolint:errcheck // only read
	constants := f.Section(".rodata")
	if constants == nil {
		return ""
	}
	for r := bufio.NewReaderSize(constants.Open(), 1<<20); ; {
		text, err := r.ReadSlice(0)
		if bytes.Contains(text, []byte("node.js/v")) {
			if m := nodeRelease.FindSubmatch(text); m != nil {
				return string(m[1])
			}
		}
		if err != nil && len(text) == 0 {
			return ""
		}
	}
}

// addPython looks for the distribution that lists a file in each folder above it.
func (in *inventory) addPython(file string) {
	for folder := filepath.Dir(file); folder != "/"; folder = filepath.Dir(folder) {
		if in.folders[folder] == nil {
			in.folders[folder] = in.distributions(folder)
		}
		name := file[len(folder)+1:]
		top, _, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
		if p := cmp.Or(in.folders[folder][name], in.folders[folder][top]); p.Name != "" {
			in.add(p.Name, p.Version, file)
			return
		}
	}
}

// distribution matches "Flask-3.0.0.dist-info" and "six-1.16.0-py3.11.egg-info". The egg-info that a project's own
// build leaves among its sources has no version in its name.
var distribution = regexp.MustCompile(`^([^-]+)-(\d[^-]*)(?:-.*)?\.(?:dist|egg)-info$`)

// distributions lists what is installed in a folder, by file, or by top-level module where the files are not listed.
func (in *inventory) distributions(folder string) map[string]profiles.Package {
	owners := map[string]profiles.Package{}
	entries, _ := os.ReadDir(in.path(folder)) // as for one that has none
	for _, entry := range entries {
		m := distribution.FindStringSubmatch(entry.Name())
		if m == nil {
			continue
		}
		p, info := profiles.Package{Name: strings.ToLower(m[1]), Version: m[2]}, filepath.Join(folder, entry.Name())
		in.add(p.Name, p.Version, "")
		listed := in.read(filepath.Join(info, "RECORD"))
		if len(listed) == 0 {
			listed = append([]byte(p.Name+"\n"), in.read(filepath.Join(info, "top_level.txt"))...)
		}
		for line := range strings.Lines(string(listed)) {
			name, _, _ := strings.Cut(strings.TrimSpace(line), ",")
			owners[name] = p
		}
	}
	return owners
}
