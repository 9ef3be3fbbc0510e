package side

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/system/view"
)

// An ecosystem is one that installs dependencies beforehand, where they stay whatever its manifests come to say. Go, Cargo
// and Maven read theirs in each build, and so need no entry.
type ecosystem struct {
	manifest  *regexp.Regexp // its lock files too
	installed *regexp.Regexp // a file of a dependency
	tools     *regexp.Regexp // of those, what is loaded whatever the program, or is a build's own scratch
	installer *regexp.Regexp // a file that only an installation reads
	remedy    string
}

var ecosystems = []ecosystem{
	{
		manifest:  regexp.MustCompile(`(^|/)(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?)$`),
		installed: regexp.MustCompile(`(^|/)(node_modules|\.yarn)/|\.pnp\.cjs$`),
		tools:     regexp.MustCompile(`node_modules/((npm|corepack|yarn|pnpm)/|\.(cache|vite|vite-temp|prisma|tmp)(/|$))`),
		installer: regexp.MustCompile(`/npm/lib/commands/(ci|install)\.js$|node_modules/\.(yarn-integrity|modules\.yaml)$`),
		remedy:    "npm ci",
	},
	{
		manifest: regexp.MustCompile(`(^|/)([^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|` +
			`Pipfile(\.lock)?|(poetry|uv|pdm|pixi)\.lock|pylock[^/]*\.toml|environment\.ya?ml)$`),
		installed: regexp.MustCompile(`(^|/)((site|dist)-packages|__pypackages__)/`),
		tools:     regexp.MustCompile(`\.pth$|/(_distutils_hack/|(__pycache__/)?(_virtualenv|__editable__|sitecustomize)[^/]*$)`),
		installer: regexp.MustCompile(`/(pip/_internal/commands/install\.py|poetry/installation/installer\.py|pdm/installers/[^/]+|uv)$`),
		remedy:    "python -m venv ${build.dir}/venv and pip install into that",
	},
	{
		manifest:  regexp.MustCompile(`(^|/)(composer\.(json|lock)|Gemfile(\.lock)?|go\.(mod|sum)|Cargo\.lock)$`),
		installed: regexp.MustCompile(`^([^/].*/)?vendor/`),
		tools:     regexp.MustCompile(`^$`),
		installer: regexp.MustCompile(`/bundler/cli/install\.rb$|/composer(\.phar)?$`),
		remedy:    "composer install, bundle install or go mod vendor",
	},
}

// dependencies refuses a change to what should be installed, where both sides ran on what was installed beforehand.
func (p pair) dependencies() error {
	for _, e := range ecosystems {
		if slices.ContainsFunc(p.sides[:], e.installedBy) {
			continue
		}
		shared := slices.DeleteFunc(p.both(func(u use) set { return u.read }), func(name string) bool {
			return !e.holds(name) || !p.sides[0].isForeign(name) || !p.sides[1].isForeign(name)
		})
		for _, manifest := range pathsOf(p.changes) {
			if len(shared) > 0 && e.manifest.MatchString(manifest) && p.governs(manifest) {
				folder := shared[0][:e.installed.FindStringIndex(shared[0])[1]]
				return fmt.Errorf("the change touches %s, but both sides ran on the dependencies that are installed in %s; "+
					"install them in a build step, as with %s, so that each side has its own", manifest, strings.TrimSuffix(folder, "/"), e.remedy)
			}
		}
	}
	return nil
}

func (e ecosystem) holds(name string) bool {
	return e.installed.MatchString(name) && !e.tools.MatchString(name)
}

// installedBy reports whether a side's own steps saw to its dependencies.
func (e ecosystem) installedBy(s *Side) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.used.wrote)), e.holds) ||
		slices.ContainsFunc(slices.Collect(maps.Keys(s.used.read)), func(name string) bool { return e.installer.MatchString(sourceOf(name)) })
}

// governs reports whether a manifest is the system's, and not another service's: a side has used something of its folder.
func (p pair) governs(manifest string) bool {
	folder := filepath.Dir(manifest)
	if filepath.Base(folder) == "requirements" {
		folder = filepath.Dir(folder)
	}
	return folder == "." || slices.ContainsFunc(p.sides[:], func(s *Side) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(s.used.read)), func(name string) bool {
			// Git and the go command read a file or two in every folder.
			return view.Within(folder, name) && filepath.Base(name) != ".gitignore" && filepath.Base(name) != ".gitattributes"
		})
	})
}
