package side

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/system/view"
)

// An ecosystem is one that installs dependencies beforehand, where they stay whatever its manifests come to say. Go, Cargo
// and Maven read theirs in each build, unless they are vendored.
type ecosystem struct {
	manifest  *regexp.Regexp // its lock files too
	installed *regexp.Regexp // the folder of a dependency's file
	tools     *regexp.Regexp // what is loaded from there whatever the program, or is a build's own scratch
	// matters reports whether the change to a manifest bears on the given files, which both sides loaded from one folder.
	matters func(p pair, manifest, folder string, loaded []string) bool
	remedy  string
}

var ecosystems = []ecosystem{
	{
		manifest:  regexp.MustCompile(`(^|/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|patches/[^/]+\.patch)$`),
		installed: regexp.MustCompile(`(^|/)(node_modules|\.yarn)/`),
		tools:     regexp.MustCompile(`node_modules/((npm|corepack|yarn|pnpm)/|\.(cache|vite|vite-temp|prisma|tmp)(/|$))`),
		matters: func(p pair, manifest, folder string, _ []string) bool {
			return p.governs(manifest) && !p.installedInto(folder) && !p.samePackages(manifest)
		},
		remedy: "npm ci",
	},
	{
		manifest: regexp.MustCompile(`(^|/)([^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|` +
			`Pipfile(\.lock)?|(poetry|uv|pdm|pixi)\.lock|pylock[^/]*\.toml|environment\.ya?ml)$`),
		installed: regexp.MustCompile(`(^|/)((site|dist)-packages|__pypackages__)/`),
		tools:     regexp.MustCompile(`\.pth$|/(_distutils_hack/|(__pycache__/)?(_virtualenv|__editable__|sitecustomize)[^/]*$)`),
		matters:   pair.mattersToPython,
		remedy:    "pip install -r requirements.txt",
	},
	{
		manifest:  regexp.MustCompile(`(^|/)(composer\.(json|lock)|Gemfile(\.lock)?|go\.(mod|sum)|Cargo\.lock)$`),
		installed: regexp.MustCompile(`^([^/].*/)?vendor/`),
		tools:     regexp.MustCompile(`^$`),
		matters: func(p pair, manifest, folder string, _ []string) bool {
			return p.governs(manifest) && !p.installedInto(folder) && !p.installedFrom(manifest)
		},
		remedy: "composer install, bundle install or go mod vendor",
	},
}

// dependencies refuses a change to what should be installed, where both sides ran on what was installed beforehand.
func (p pair) dependencies() error {
	for _, e := range ecosystems {
		loaded := map[string][]string{}
		for _, name := range p.both(func(u use) set { return u.read }) {
			at := e.installed.FindStringIndex(name)
			if at != nil && !e.tools.MatchString(name) && p.sides[0].isForeign(name) && p.sides[1].isForeign(name) {
				loaded[name[:at[1]-1]] = append(loaded[name[:at[1]-1]], name[at[1]:])
			}
		}
		for _, manifest := range slices.DeleteFunc(pathsOf(p.changes), func(name string) bool { return !e.manifest.MatchString(name) }) {
			for _, folder := range slices.Sorted(maps.Keys(loaded)) {
				if e.matters(p, manifest, folder, loaded[folder]) {
					return fmt.Errorf("the change touches %s, but both sides ran on the dependencies that are installed in %s; "+
						"install them in a build step, as with %s, so that each side has its own", manifest, folder, e.remedy)
				}
			}
		}
	}
	return nil
}

// either reports whether one of the names in a set of either side's meets a condition.
func (p pair) either(of func(use) set, meets func(name string) bool) bool {
	return slices.ContainsFunc(p.sides[:], func(s *Side) bool { return slices.ContainsFunc(slices.Collect(maps.Keys(of(s.used))), meets) })
}

// governs reports whether a manifest is the system's, and not another service's: a side has used something of its folder.
func (p pair) governs(manifest string) bool {
	folder := filepath.Dir(manifest)
	if base := filepath.Base(folder); base == "requirements" || base == "patches" {
		folder = filepath.Dir(folder)
	}
	return folder == "." || p.either(func(u use) set { return u.read }, func(name string) bool {
		return view.Within(folder, name) && !strings.HasPrefix(filepath.Base(name), ".git") // git reads those in every folder
	})
}

// installedInto reports whether a side's own steps wrote packages to a folder of dependencies.
func (p pair) installedInto(folder string) bool {
	return p.either(func(u use) set { return u.wrote }, func(name string) bool {
		return view.Within(folder, name) && name != folder && (name[len(folder)+1] != '.' || installerState.MatchString(name))
	})
}

var (
	installerState = regexp.MustCompile(`/\.(package-lock\.json|yarn-integrity|modules\.yaml)$`)
	installer      = regexp.MustCompile(`/(pip/_internal/commands/install\.py|poetry/installation/installer\.py|pdm/installers/[^/]+|uv|bundler/cli/install\.rb|composer(\.phar)?)$`)
)

// installedFrom reports whether a side ran an installer and read the manifest, though it may have found nothing to do.
func (p pair) installedFrom(manifest string) bool {
	read := func(u use) set { return u.read }
	isManifest := func(name string) bool { return name == manifest }
	isInstaller := func(name string) bool { return installer.MatchString(sourceOf(name)) }
	return p.either(read, isManifest) && p.either(read, isInstaller)
}

// samePackages reports whether a file of npm's differs only in what installs nothing, such as its version or its scripts.
func (p pair) samePackages(manifest string) bool {
	var files [2]map[string]any
	for i, s := range p.sides {
		if content, err := os.ReadFile(s.kept(manifest)); err != nil || json.Unmarshal(content, &files[i]) != nil {
			return false
		}
		packages, _ := files[i]["packages"].(map[string]any)
		own, _ := packages[""].(map[string]any)
		for _, key := range strings.Fields("name version description keywords author license homepage repository scripts") {
			delete(files[i], key)
			delete(own, key)
		}
	}
	return reflect.DeepEqual(files[0], files[1])
}

// pinned matches the manifests that hold nothing but what the service itself needs.
var pinned = regexp.MustCompile(`(^|/)(requirements\.txt|Pipfile|pylock\.toml|[^/]+\.lock)$`)

// mattersToPython takes any other manifest, which may be of tools and settings, by the packages that its changed lines name.
func (p pair) mattersToPython(manifest, folder string, loaded []string) bool {
	code, _ := filepath.Glob(filepath.Join(p.sides[1].kept(filepath.Dir(manifest)), "*.py"))
	project, _ := filepath.Glob(filepath.Join(p.sides[1].kept(filepath.Dir(manifest)), "*", "*.py"))
	switch governs := p.governs(manifest); {
	case p.installedFrom(manifest), !governs && len(code)+len(project) > 0: // another service's
		return false
	case governs && pinned.MatchString(manifest):
		return true
	}
	names := pythonPackages(p.sides[1].kept(folder), loaded)
	lines := map[string]int{}
	for i, s := range p.sides {
		content, _ := os.ReadFile(s.kept(manifest))
		for line := range strings.Lines(string(content)) {
			lines[strings.TrimSpace(line)] |= 1 << i
		}
	}
	isNamed := func(word string) bool { return names[normalName(word)] }
	for line, sides := range lines {
		if sides != 3 && slices.ContainsFunc(packageName.FindAllString(line, -1), isNamed) {
			return true
		}
	}
	return false
}

var packageName = regexp.MustCompile(`[\w.-]+`)

func normalName(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

// pythonPackages is the names of the loaded files' modules, and of the distributions that installed those.
func pythonPackages(folder string, loaded []string) set {
	names, tops := set{}, set{}
	for _, file := range loaded {
		top, _, _ := strings.Cut(sourceOf(file), "/")
		module, _, _ := strings.Cut(top, ".")
		tops[top], names[normalName(module)] = true, true
	}
	records, _ := filepath.Glob(filepath.Join(folder, "*.dist-info", "RECORD"))
	for _, record := range records {
		content, _ := os.ReadFile(record)
		for line := range strings.Lines(string(content)) {
			if tops[line[:max(0, strings.IndexAny(line, "/,"))]] {
				distribution, _, _ := strings.Cut(filepath.Base(filepath.Dir(record)), "-")
				names[normalName(distribution)] = true
			}
		}
	}
	return names
}
