package source

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
)

// twoCommits leaves a repository in origin, in which src/v says "old" at the tag base, and "new" afterwards.
const twoCommits = `git init -q -b main origin; cd origin; git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
	mkdir src other; echo old >src/v; echo there >other/v; eval "$before"; git add -A; git commit -qm base; git tag base
	echo new >src/v; eval "$after"; git add -A; git commit -qm change; cd ..
	`

const library = `git init -q -b main ../library; (cd ../library; echo old >v; git add v; git commit -qm 1; echo new >v; git commit -qam 2
	git config uploadpack.allowAnySHA1InWant true); git submodule -q add "file://$TOP/library" lib; git -C lib checkout -q HEAD^`

const inLFS = `git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; echo old >model.bin`

// open runs a script in a new folder, and opens the source in its folder dir.
func open(t *testing.T, script, dir string, env ...string) *Source {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	top := RealPath(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(top, "gitconfig"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("TOP", top)
	shell(t, top, "git config --global user.name t; git config --global user.email t@example.com; git config --global protocol.file.allow always\n"+script)
	for _, pair := range env {
		name, value, _ := strings.Cut(os.ExpandEnv(pair), "=")
		t.Setenv(name, value)
	}
	cage, err := proc.Host().Open(t.Context(), cgroup.Limits{})
	must(t, err)
	t.Cleanup(func() { must(t, cage.Close()) })
	s, err := Open(t.Context(), cage, filepath.Join(top, dir))
	must(t, err)
	return s
}

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, cleanEnvironment()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return strings.Join(strings.Fields(string(out)), " ")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkOut(t *testing.T, r Revision) (*Tree, error) {
	return r.CheckOut(t.Context(), filepath.Join(t.TempDir(), "tree"), func(objects string) string { return objects })
}

func TestATreeIsItsCommitsWhole(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, clone string
		dir                  string
		env                  []string
		look, want           string // a script, and what it prints in the base and then in the work tree's
		missing, fails       string // of the base
		needs                string
	}{
		"a partial clone":             {clone: "git clone -q --filter=blob:none file://$TOP/origin w"},
		"a clone without trees":       {clone: "git clone -q --filter=tree:0 file://$TOP/origin w"},
		"a partial clone, cut off":    {clone: "git clone -q --filter=blob:none file://$TOP/origin w; rm -rf origin", fails: "lacks its src/v"},
		"a shallow clone":             {before: "git commit -qm 0 --allow-empty", clone: "git clone -q --depth 2 file://$TOP/origin w", look: "git rev-list --count HEAD", want: "1 2"},
		"a sparse work tree":          {clone: "git clone -q origin w; git -C w sparse-checkout set --sparse-index src; echo edited >w/src/v", look: "cat */v", want: "there old there edited"},
		"a linked work tree":          {clone: "git -C origin worktree add -q ../w -b other"},
		"a split index":               {clone: "git clone -q origin w; git -C w update-index --split-index"},
		"a hook's variables":          {clone: "git -C origin worktree add -q ../w -b other", dir: "w/src", env: []string{"GIT_DIR=$TOP/origin/.git/worktrees/w", "GIT_INDEX_FILE=.git/index"}},
		"a repository kept elsewhere": {clone: "mv origin w; mv w/.git kept", env: []string{"GIT_DIR=$TOP/kept", "GIT_WORK_TREE=$TOP/w"}},
		"changes of every kind": {
			clone: "mv origin w; cd w; echo staged >src/v; git add src; echo edited >src/v; rm -r other; echo x >added; echo ignored >>.git/info/exclude; touch ignored",
			look:  "cat src/v; ls; git status --short", want: "old other src edited added src",
		},
		"a filter of the repository's own": {
			before: "git config filter.x.clean 'tr a-z A-Z'; git config filter.x.smudge 'tr A-Z a-z'; echo 'v filter=x' >.gitattributes", clone: "mv origin w",
		},
		"a filter that fails": {before: "echo 'v filter=x' >.gitattributes", clone: "mv origin w; git -C w config filter.x.smudge false", fails: "filter"},

		"a submodule": {before: library, after: "git -C lib checkout -q main", clone: "git clone -q --recursive origin w", look: "cat lib/v"},
		"a shallow submodule": {
			before: library, after: "git -C lib checkout -q main", clone: "git clone -q --recursive --shallow-submodules origin w", look: "cat lib/v",
		},
		"a shallow submodule, cut off": {
			before: library, after: "git -C lib checkout -q main", clone: "git clone -q --recursive --shallow-submodules origin w; rm -rf library", fails: "git -C lib fetch",
		},
		"an edited submodule":            {before: library, clone: "mv origin w; echo new >w/lib/v", look: "cat lib/v"},
		"a submodule that head removes":  {before: library, after: "git rm -qf lib", clone: "mv origin w", look: "cat lib/v 2>/dev/null || echo new"},
		"a submodule never checked out":  {before: library, clone: "git clone -q origin w", missing: "lib"},
		"Git LFS":                        {needs: "git-lfs", before: inLFS, after: "echo new >model.bin", clone: "git clone -q file://$TOP/origin w", look: "cat model.bin"},
		"Git LFS, left as pointers":      {needs: "git-lfs", before: inLFS, clone: "GIT_LFS_SKIP_SMUDGE=1 git clone -q file://$TOP/origin w", missing: "model.bin"},
		"Git LFS, without an old object": {needs: "git-lfs", before: inLFS, after: "echo new >model.bin", clone: "git clone -q file://$TOP/origin w; rm -rf origin", missing: "model.bin"},
		"Git LFS, set up but not there": {
			before: `echo '*.bin filter=lfs' >.gitattributes; printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 1\n' 0 >model.bin; touch -t 200001010000 model.bin`,
			clone:  "mv origin w; git -C w config filter.lfs.process absent; git -C w config filter.lfs.required true", missing: "model.bin",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(cmp.Or(c.needs, "git")); err != nil {
				t.Skip(err)
			}
			t.Setenv("before", c.before)
			t.Setenv("after", c.after)
			s := open(t, twoCommits+c.clone, cmp.Or(c.dir, "w"), c.env...)
			const files = "find . -type f ! -path '*/lfs/*' ! -path './gitconfig' | sort | xargs cksum"
			before := shell(t, os.Getenv("TOP"), files)
			base, err := s.At(t.Context(), "base")
			must(t, err)
			old, err := checkOut(t, base)
			if c.fails != "" {
				if err == nil || !strings.Contains(err.Error(), c.fails) {
					t.Errorf("got %v, want an error with %q", err, c.fails)
				}
				return
			}
			must(t, err)
			head, err := s.WorkTree(t.Context())
			must(t, err)
			now, err := checkOut(t, head)
			must(t, err)
			look := cmp.Or(c.look, "cat src/v")
			if got := shell(t, old.Dir, look) + " " + shell(t, now.Dir, look); got != cmp.Or(c.want, "old new") {
				t.Errorf("the trees have %q", got)
			}
			if missing := strings.Join(slices.Collect(maps.Keys(old.Missing)), " "); missing != c.missing {
				t.Errorf("the base is said to lack %q", missing)
			}
			if shell(t, os.Getenv("TOP"), files) != before {
				t.Error("the user's repository has changed")
			}
		})
	}
}

func TestAnotherUsersRepositoryIsTrustedAsFarAsItsScenario(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a repository away")
	}
	s := open(t, twoCommits+"chown -R 1500 origin; mkdir origin/mine", "origin/src")
	base, err := s.At(t.Context(), "base")
	must(t, err)
	tree, err := checkOut(t, base)
	must(t, err)
	if got := shell(t, tree.Dir, "cat src/v"); got != "old" {
		t.Errorf("the base has %q", got)
	}
	if _, err := discover(t.Context(), filepath.Join(s.Root, "mine")); err == nil || !strings.Contains(err.Error(), "safe.directory") {
		t.Errorf("from a folder that is not its owner's: %v", err)
	}
}

func TestOnlySettingsAndDependenciesAreGivenAlike(t *testing.T) {
	s := open(t, twoCommits+`cd origin; printf '%s\n' node_modules dist .tox '*.env' >.gitignore
		mkdir -p node_modules/a/node_modules new/node_modules dist/node_modules .tox/py3 env src/x.egg-info
		touch node_modules/a/node_modules/x new/node_modules/x new/code dist/node_modules/x .tox/py3/pyvenv.cfg env/pyvenv.cfg src/x.egg-info/x .env.local src/db.env`, "origin")
	if want := []string{".tox/py3", "env", "new/node_modules", "node_modules", "src/x.egg-info"}; !slices.Equal(s.Dependencies, want) {
		t.Errorf("dependencies: %q", s.Dependencies)
	}
	if want := []string{".env.local", "src/db.env"}; !slices.Equal(s.Settings, want) {
		t.Errorf("settings: %q", s.Settings)
	}
	base, err := s.At(t.Context(), "HEAD")
	must(t, err)
	head, err := s.WorkTree(t.Context())
	must(t, err)
	if changes, err := base.Changes(t.Context(), head); !slices.Equal(changes, []Change{{To: ".gitignore"}, {To: "new/code"}}) {
		t.Errorf("the work tree adds %v: %v", changes, err)
	}
}
