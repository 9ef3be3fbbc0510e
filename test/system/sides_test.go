package system

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
)

// A setUp is a repository and a job around it. The tests go by what each side's process printed, and not by its speed.
// Its scripts run in the workspace, where src/v says "old" at the tag base, and "new" afterwards. $OUT is a folder outside.
type setUp struct {
	before, after string // the base's commit, and the change
	job           string // runs in the shell of the comparison
	build, once   string
	run           string // by default, cat src/v
	want          string // what the base and head print, with a space; by default "old new"
	refused       string // or a part of the refusal
	// withoutView is the refusal on a host that gives no view, where that differs.
	withoutView string
	read        string // the changed files that head is said to have read, if that is to be checked
	needs       []string
}

const (
	version     = "old, and long enough to be told from any other"
	reachedHead = "which is the work tree's and not its own"
	notPrivate  = "cannot be made private"
)

var setUps = map[string]setUp{
	"nothing unusual":                 {read: "src/v"},
	"uncommitted and untracked files": {job: "echo edited >src/v; echo more >src/more", run: "cat src/*", want: "old moreedited"},
	"a variable names the workspace":  {job: "export SRC=$PWD/src", run: "cat $SRC/v", withoutView: reachedHead},
	"a link outside leads to it":      {job: "ln -s $PWD $OUT/current", run: "cat $OUT/current/src/v", withoutView: reachedHead},
	"a tracked link leads to it":      {before: "ln -s $PWD/src/v link", run: "cat link", withoutView: reachedHead},
	"only a link to a folder changes": {
		before: "mkdir $OUT/a $OUT/b; echo old >$OUT/a/v; echo new >$OUT/b/v; ln -s $OUT/a installed",
		after:  "git checkout -q src; ln -sfn $OUT/b installed", run: "cat installed/v",
	},
	"it is entered through a link":     {job: "ln -s $PWD $OUT/current; cd $OUT/current"},
	"a build names it":                 {job: "export W=$PWD", build: "cp $W/src/v ${build.dir}", run: "cat ${build.dir}/v", withoutView: reachedHead},
	"the temporary folder is in it":    {job: "mkdir tmp; export TMPDIR=$PWD/tmp PERF_CACHE=$PWD/cache", build: "cp src/v ${build.dir}", run: "cat ${build.dir}/v"},
	"a hook's variables are set":       {job: "export GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index", run: "git show HEAD:src/v"},
	"a build uses history and tags":    {build: "git describe --tags >${build.dir}/v", run: "cut -c1-6 ${build.dir}/v", want: "base base-1"},
	"head's build is left in it":       {job: "mkdir out; cp src/v out", build: "test -e out/v || { mkdir out; cp src/v out; }", run: "cat out/v"},
	"an ignored program is all it has": {job: "mkdir out; cp /bin/true out", run: "out/true", refused: "out/true, which git ignores"},
	"settings are given to both":       {job: "echo set >.env", run: "cat .env src/v", want: "setold setnew"},
	"a round changes its tree":         {before: "echo 1 >rows", run: "cat rows src/v; test ! -e made; echo 2 >>rows; touch made; rm src/v", want: "1old 1new"},
	"set-up is kept, and runs once":    {once: "echo >>seeded; cp src/v kept", run: "wc -l <seeded; cat kept; echo >>seeded", want: "1old 1new"},

	"dependencies are given to both": {
		job: "mkdir -p node_modules/.cache; echo dep >node_modules/d; touch node_modules/.cache/x; ln -s ../src node_modules/own",
		run: "test ! -e node_modules/.cache/x; cat node_modules/d node_modules/own/v", want: "depold depnew",
	},
	"a build replaces the dependencies": {
		after: "echo >package-lock.json", job: "mkdir node_modules; echo dep >node_modules/d",
		build: "test -w node_modules; rm -r node_modules; mkdir node_modules; cp src/v node_modules/d", run: "cat node_modules/d",
	},
	"a lock file changes, and nothing installs": {
		after: "echo >package-lock.json", job: "mkdir node_modules; echo dep >node_modules/d", run: "cat node_modules/d src/v", refused: "touches package-lock.json",
	},
	"requirements change, and are installed outside": {
		after: "echo >requirements.txt", job: "mkdir $OUT/site-packages; echo dep >$OUT/site-packages/d.py", run: "cat $OUT/site-packages/d.py src/v",
		refused: "touches requirements.txt",
	},
	"a script of package.json changes": {
		before: `echo '{"scripts": {}}' >package.json`, after: `echo '{"scripts": {"a": "b"}, "version": "2"}' >package.json`,
		job: "mkdir node_modules; echo dep >node_modules/d", run: "cat node_modules/d src/v", want: "depold depnew",
	},
	"a build installs only another folder's": {
		after: "echo >package-lock.json", job: "mkdir node_modules; echo dep >node_modules/d", build: "mkdir -p web/node_modules; touch web/node_modules/x",
		run: "cat node_modules/d src/v", refused: "touches package-lock.json",
	},
	"a package that is loaded changes, in a folder of its own": {
		after: "mkdir deploy; echo 'D==2' >deploy/requirements.txt", job: "mkdir $OUT/site-packages; echo dep >$OUT/site-packages/d.py", run: "cat $OUT/site-packages/d.py src/v",
		refused: "touches deploy/requirements.txt",
	},
	"a package that is not loaded changes": {
		after: "echo 'sphinx==2' >requirements-docs.txt", job: "mkdir $OUT/site-packages; echo dep >$OUT/site-packages/d.py", run: "cat $OUT/site-packages/d.py src/v", want: "depold depnew",
	},
	"git holds a part of the dependencies": {before: "mkdir vendor; printf '*\\n!.gitignore' >vendor/.gitignore", job: "echo dep >vendor/d", run: "cat vendor/d src/v", want: "depold depnew"},
	"the settings are a link":              {job: "ln -s $PWD/src/v .env", run: "cat .env"},
	"a cache has a fixed name among temporary files": {
		run: "mkdir -m 700 $TMPDIR/c 2>/dev/null || true; test -e $TMPDIR/c/v || cp src/v $TMPDIR/c; cat $TMPDIR/c/v; echo more >>$TMPDIR/c/v", withoutView: notPrivate,
	},
	"head has filled a cache": {job: "sleep 0.02; mkdir $OUT/full; touch $OUT/full/x", run: "mkdir -p $OUT/full; cat src/v", refused: "an earlier run of the change has filled"},
	"head's program is a target of its build": {
		before: `echo 'name = "api"' >Cargo.toml; touch src/lib.rs`, after: "echo >>src/lib.rs", job: "cp /bin/true $OUT/api", run: "cat src/v; $OUT/api", refused: "built from this repository",
	},
	"another service's source changes": {
		before: `echo 'name = "other"' >Cargo.toml; touch src/lib.rs`, after: "echo >>src/lib.rs", job: "cp /bin/true $OUT/tool; echo lib.rs >>$OUT/tool", run: "cat src/v; $OUT/tool",
	},
	"another service's lock file changes": {
		after: "git checkout -q src; mkdir other; echo >other/package-lock.json; echo >README", job: "mkdir node_modules; echo dep >node_modules/d",
		run: "cat node_modules/d src/v", want: "depold depold", read: "none",
	},
	"a copy of head is installed":              {before: "echo >conf", job: "cp src/v $OUT/installed", run: "cat conf $OUT/installed", refused: "a copy of src/v as head has it"},
	"a copy of head is among the dependencies": {before: "echo >conf", job: "mkdir node_modules; cp src/v node_modules", run: "cat conf node_modules/v", refused: "a copy of src/v"},
	"head's program is installed":              {job: "mkdir out; cp /bin/true out; cp out/true $OUT/api", run: "cat src/v; $OUT/api", refused: "a copy of "},
	"head's program is built outside": {
		before: "echo 'int main() {}' >main.c", after: "echo >>main.c", job: "cc -o $OUT/api main.c", run: "cat src/v; $OUT/api",
		needs: []string{"cc"}, refused: "built from this repository",
	},
	"nothing of the repository is used": {run: "echo same", refused: "used no file of"},

	"objects are kept outside": {
		before: `printf '$(OUT)/o/v: src/v\n\tmkdir -p $(@D); cp $< $@\n' >Makefile`, build: "make -s", run: "cat $OUT/o/v", needs: []string{"make"}, withoutView: notPrivate,
	},
	"a cache is kept outside": {run: "test -e $OUT/cached || cp src/v $OUT/cached; cat $OUT/cached; echo more >>$OUT/cached", withoutView: notPrivate},
	"a build replaces files outside": {
		job: "mkdir $OUT/a; touch $OUT/a/stale $OUT/gone", build: "rm -r $OUT/a $OUT/gone; mkdir $OUT/a; cp src/v $OUT/a",
		run: "test ! -e $OUT/gone; cat $OUT/a/*; ls $OUT/a; rm -r $OUT/a; touch $OUT/gone", want: "oldv newv", withoutView: "does not build",
	},
	"the temporary folder holds a fixed name": {build: "cp src/v $TMPDIR/../fixed", run: "cat $TMPDIR/../fixed", withoutView: notPrivate},
	"set-up writes outside":                   {once: "cp src/v $OUT/db", run: "cat $OUT/db; echo more >>$OUT/db", withoutView: notPrivate},
	"data outside is appended to":             {job: "echo 1 >$OUT/rows", run: "cat $OUT/rows src/v; echo 2 >>$OUT/rows", want: "1old 1new", withoutView: notPrivate},
	"both append to one log":                  {run: "cat src/v; echo started >>$OUT/log; test -w $OUT/log"},
	"a temporary file is made":                {run: `t=$(mktemp); cp src/v $t; cat $t; rm $t`},
}

// hosts are the ways to run a comparison. Each gives the words that a script is started with.
var hosts = map[string]func(s *sandbox) []string{
	"as root": func(*sandbox) []string { return []string{"env"} },
	"as a user": func(s *sandbox) []string {
		s.must("chown", "-R", "1500:1500", filepath.Dir(s.Dir))
		return []string{"setpriv", "--reuid=1500", "--regid=1500", "--clear-groups", "env", "HOME=" + filepath.Dir(s.Dir), "PATH=/usr/bin:/bin"}
	},
	"without a view": func(s *sandbox) []string {
		folder := filepath.Dir(s.write("../no-view/nsenter", "#!/bin/sh\nexit 1\n"))
		s.must("chmod", "+x", folder+"/nsenter")
		return []string{"env", "PATH=" + folder + ":" + os.Getenv("PATH")}
	},
}

// newSetUp writes its scenario, and the script that makes its repository. It returns the script of the comparison.
func newSetUp(t *testing.T, c setUp) (s *sandbox, job string) {
	s = newSandbox(t, append(c.needs, "git")...)
	out := filepath.Dir(s.write("../out/.keep", ""))
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL=/dev/null", "OUT="+out, "PERF_UNCAPPED=1", "PERF_ARTIFACTS="+filepath.Join(s.Dir, "runs"),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	step := func(script, more string) string {
		if script == "" {
			return "[]"
		}
		return fmt.Sprintf("[{command: [sh, -ec, %q]%s}]", script, more)
	}
	run := fmt.Sprintf("%s; exec %s -listen ${api.addr} -wait 5ms 2>/dev/null", cmp.Or(c.run, "cat src/v"), binary(t, "./test/subject"))
	s.write("api.yaml", fmt.Sprintf(`profile: false
build: %s
processes: [{name: api, before: %s, command: [sh, -ec, %q], ready: {tcp: "${api.addr}", stable: 0}}]
load: {rate: 100, duration: 100ms, http: "http://${api.addr}/work"}
compare: {gates: [p50 +1000%%]}
`, step(c.build, ""), step(c.once, ", once: true"), run))
	s.write(".gitignore", "out\nnode_modules\n.env\n")
	s.write("src/v", version+"\n")
	return s, strings.Join([]string{
		"git init -q -b main", c.before, "git add -A; git commit -qm base; git tag base",
		"sed -i s/old/new/ src/v", c.after, "git add -A; git commit -qm change", c.job,
		// Git touches an object that it would have made, to keep it from being pruned.
		`state() { find . \( -name runs -o -name tmp -o -name cache \) -prune -o -path '*/objects/*' -print -o ! -type d -printf '%p %s %C@\n' | sort; }`,
		"before=$(state); code=0",
		binary(t, "./cmd/perfcage") + " compare api.yaml --base-ref base --json || code=$?",
		`diff <(state) - <<<"$before" >&2 || exit 9; exit $code`,
	}, "\n")
}

// printed is what a side's process printed in the rounds that count, each distinct text once.
func (s *sandbox) printed(c analyze.Comparison, role artifacts.Role) string {
	study, err := artifacts.OpenStudy(c.Dir)
	if err != nil {
		s.t.Fatal(err)
	}
	var texts []string
	for _, run := range study.Runs {
		if run.Role == role {
			texts = append(texts, strings.NewReplacer(version[len("old"):], "", "\n", "").Replace(s.read(c.Dir, run.Dir, "logs/api.log")))
		}
	}
	if len(texts) < 2 {
		s.t.Fatalf("%s had %d rounds", role, len(texts))
	}
	return strings.Join(slices.Compact(texts), "|")
}

func TestEachSideRunsItsOwnCodeOrIsRefused(t *testing.T) {
	for host, launch := range hosts {
		for name, c := range setUps {
			t.Run(host+"/"+name, func(t *testing.T) {
				t.Parallel()
				s, job := newSetUp(t, c)
				words := append(launch(s), "bash", "-ec", job)
				ended := s.startProgram(words[0], words[1:]...).wait()
				if host == "without a view" {
					c.refused = cmp.Or(c.withoutView, c.refused)
				}
				if c.refused != "" {
					ended.expect(3, c.refused)
					return
				}
				var got analyze.Comparison
				ended.expect(0).decode(&got)
				if saw := s.printed(got, artifacts.Base) + " " + s.printed(got, artifacts.Head); saw != cmp.Or(c.want, "old new") {
					t.Errorf("the sides printed %q", saw)
				}
				if read := cmp.Or(strings.Join(got.Changed.ReadByHead, " "), "none"); c.read != "" && read != c.read {
					t.Errorf("head is said to have read %s", read)
				}
				if left, _ := filepath.Glob(filepath.Join(s.Dir, "../out/[cdo]*[db]")); len(left) > 0 {
					t.Errorf("a side wrote to the user's %s", left)
				}
			})
		}
	}
}
