package system

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// hostile makes the file ran if any shell reads it. It is a valid name for a branch.
const hostile = "a\"';>ran;$(>ran)`>ran`"

// A pullRequest has the repository origin, on its branch, and is played in the folder checkout.
// No step gets sudo, or a container engine.
type pullRequest struct{ *sandbox }

func newPullRequest(t *testing.T, base string) pullRequest {
	s := newSandboxIn(t, "INSTALL", "go", "git", "curl", "jq")
	event, _ := json.Marshal(map[string]any{"pull_request": map[string]any{
		"number": 7, "title": hostile, "body": hostile, "head": map[string]string{"ref": hostile, "sha": "c0ffee"},
	}})
	s.Env = append(s.Env, "GIT_CONFIG_GLOBAL="+s.write("gitconfig", "[user]\nname=test\nemail=test@example.com\n[protocol \"file\"]\nallow=always\n"),
		"PATH="+filepath.Join(repository, "test/runner")+":"+os.Getenv("PATH"), "DOCKER_HOST=unix://"+s.Dir+"/none", "PERF_ENGINE=docker",
		"RUNNER_STATE="+s.Dir, "RUNNER_ENVIRONMENT=self-hosted", "GITHUB_EVENT_NAME=pull_request", "GITHUB_EVENT_PATH="+s.write("event.json", string(event)),
		"GITHUB_ACTION_PATH="+repository, "GITHUB_SERVER_URL=file://"+s.Dir, "GITHUB_ACTION_REPOSITORY=perfcage", "GITHUB_ACTION_REF=v1.2.3",
		"GITHUB_HEAD_REF="+hostile)
	s.shell(`mkdir -p origin; cd origin; git init -qb main; ` + base + "; " + commitAll + `; git checkout -qb "$GITHUB_HEAD_REF"`)
	t.Cleanup(func() {
		if ran := s.must("find", ".", "-name", "ran"); ran != "" {
			t.Errorf("a shell ran the pull request's text: %s", ran)
		}
	})
	return pullRequest{s}
}

// push commits a change, and checks out its merge with main as GitHub does: one commit, with no history.
func (p pullRequest) push(change string) {
	p.t.Helper()
	p.shell(`cd origin; ` + change + `; git add -A; git commit -q --allow-empty -m "$GITHUB_HEAD_REF"
		git checkout -q --detach main; git merge -q --no-ff --no-edit "$GITHUB_HEAD_REF"; git update-ref refs/pull/7/merge HEAD; git checkout -q -
		cd ..; rm -rf checkout; git init -q checkout; cd checkout; git remote add origin "file://$PWD/../origin"
		git fetch -q --depth=1 origin refs/pull/7/merge; git checkout -q FETCH_HEAD`)
}

func (p pullRequest) play(inputs ...string) outcome {
	p.t.Helper()
	return p.startProgram("env", append([]string{"-C", "checkout", binary(p.t, "./test/runner")}, inputs...)...).wait()
}

// release publishes v1.2.3, whose program notes its arguments and writes a summary of so many lines.
func (p pullRequest) release(lines int) {
	name := "perfcage_v1.2.3_linux_" + runtime.GOARCH
	p.write(name+"/perfcage", fmt.Sprintf(`#!/bin/sh
printf '<%%s>' "$@" "$GH_TOKEN$PERFCAGE_TOKEN" >%s/arguments
[ "$1" = compare ] || exit 0
[ %d = 0 ] || seq %[2]d >"$9"
exit 3`, p.Dir, lines))
	p.shell(fmt.Sprintf(`to=perfcage/releases/download/v1.2.3; mkdir -p $to; chmod +x %s/perfcage; tar -czf $to/%[1]s.tar.gz %[1]s
		cd $to; sha256sum *.gz >perfcage_v1.2.3_checksums.txt`, name))
}

func (p pullRequest) comments() []string {
	var bodies []string
	if err := json.Unmarshal([]byte(p.must("jq", "map(.body)", "comments.json")), &bodies); err != nil {
		p.t.Fatal(err)
	}
	return bodies
}

func (p pullRequest) expectBase(ref string) {
	p.t.Helper()
	if want := "base=" + p.must("git", "-C", "origin", "rev-parse", ref); !strings.Contains(p.read("outputs"), strings.TrimSpace(want)) {
		p.t.Errorf("want %s, which is %s:\n%s", want, ref, p.read("outputs"))
	}
}

func TestActionIsGreenThenRedInOneComment(t *testing.T) {
	var workflow struct {
		Jobs struct {
			Compare struct{ Steps []workflowStep }
		}
	}
	readYAML(t, gateWorkflow, &workflow)
	file := workflow.Jobs.Compare.Steps[1].With["scenario"]
	p := newPullRequest(t, "echo 2000 >work; cat >"+file+` <<'END'
name: gated
limits: {cpu: 1, memory: 128M}
profile: false
processes:
  - {name: api, command: 'exec `+binary(t, "./test/subject")+` -listen ${api.addr} -work $(cat work)', ready: {tcp: "${api.addr}", stable: 1ms}}
load: {concurrency: 1, duration: 150ms, http: "http://${api.addr}/work"}
compare: {gates: [p50 +80%]}
END
:`)
	p.Env = append(p.Env, "GITHUB_ACTION_REF=main") // so this revision is built
	junit := filepath.Join(p.Dir, "artifacts/perfcage-"+file+"/junit.xml")

	p.push("echo a harmless change >README")
	if green := p.play("scenario="+file).expect(0, "ok  relays"); strings.Contains(green.Stdout, "::error") {
		t.Errorf("an annotation without a regression:\n%s", green.Stdout)
	}
	expectInFile(t, junit, `failures="0" errors="0"`)
	if bodies := p.comments(); len(bodies) != 1 || !strings.Contains(bodies[0], "gated: ") || strings.Contains(bodies[0], "❌") {
		t.Errorf("%q", bodies)
	}

	p.Env = append(p.Env, "GOFLAGS=-no-build-this-time")
	p.push("echo 12000 >work")
	p.play("scenario="+file).expect(1, "::error ")
	expectInFile(t, junit, `<failure`)
	expectInFile(t, filepath.Join(p.Dir, "outputs"), "exit-code=1")
	expectInFile(t, filepath.Join(p.Dir, "summary.md"), "gated: regression")
	red := p.comments()
	if len(red) != 1 || !strings.Contains(red[0], "gated: regression") {
		t.Errorf("%q", red)
	}

	p.push(`git commit -q --allow-empty -m cost -m "Perf-Accept: p50 +2000%"`)
	p.play("scenario="+file, "token=read-only").expect(0, "::notice ", "the job's summary")
	expectInFile(t, filepath.Join(p.Dir, "summary.md"), "+2000%")
	if bodies := p.comments(); len(bodies) != 1 || bodies[0] != red[0] {
		t.Errorf("%q", bodies)
	}
}

func TestActionInstallsOnlyAnArchiveThatHasItsChecksum(t *testing.T) {
	p := newPullRequest(t, "touch a")
	p.push(":")
	p.release(1)
	refused := func(want string, inputs ...string) {
		t.Helper()
		p.play(inputs...).expect(2, want)
		if installed := p.must("find", "temp", "-type", "f"); installed != "" {
			t.Errorf("it installed %s", installed)
		}
	}
	sum := p.read("perfcage/releases/download/v1.2.3/perfcage_v1.2.3_checksums.txt")[:64]
	p.play("checksum=" + sum).expect(0)
	p.shell(`test -x "$(cat path)/perfcage"; test ! -e arguments; test ! -e comments.json`)
	p.expectBase("main")
	refused("has the checksum "+sum, "checksum="+strings.Repeat("0", 64))
	p.shell("echo >>$(ls perfcage/releases/download/v1.2.3/*.gz)")
	refused("and not '" + sum)
	p.shell("rm perfcage/releases/download/v1.2.3/*.txt")
	refused("has no checksums")
	p.Env = append(p.Env, "GITHUB_ACTION_REF=v9.9.9")
	refused("no archive to check", "checksum="+sum)
}

func TestActionPassesTextOnAsDataAndEditsOnlyItsOwnComment(t *testing.T) {
	p := newPullRequest(t, "touch a")
	p.push(":")
	const pasted = "<!-- perfcage-api --> pasted"
	p.write("comments.json", `[{"id": 1, "user": {"type": "User"}, "body": "`+pasted+`"}]`)
	p.release(20_000)
	p.play("scenario="+hostile, "name=api", "args=--metric\n  "+hostile+" *\n").expect(3)
	expectInFile(t, filepath.Join(p.Dir, "arguments"), "<--metric><"+hostile+" *><--><"+hostile+"><>")
	if bodies := p.comments(); len(bodies) != 2 || !strings.Contains(bodies[1], "The rest is in the job's summary") {
		t.Errorf("%.80q", bodies)
	}

	p.release(0)
	p.play("scenario=a", "name=api").expect(3)
	p.play("scenario=" + hostile).expect(3)
	p.play("scenario=b", "comment=false").expect(3)
	if bodies := p.comments(); len(bodies) != 3 || bodies[0] != pasted || !strings.Contains(bodies[1], "no verdict") {
		t.Errorf("%.80q", bodies)
	}
}

func TestActionFetchesExactlyTheCommitsSinceTheBase(t *testing.T) {
	p := newPullRequest(t, "touch a; "+commitAll+"; git branch old; touch b")
	p.release(1)
	// main goes on, and merges an old branch: a short way to the start, which passes by the commit where ours began.
	p.push(`git commit -q --allow-empty -m ours; git checkout -q old; touch c; ` + commitAll + `; git checkout -q main
		for i in $(seq 40); do GIT_COMMITTER_DATE="@$((4000000000 + i)) +0000" git commit -q --allow-empty -m theirs; done
		git merge -q --no-edit old; git checkout -q "$GITHUB_HEAD_REF"`)
	p.play().expect(0)
	p.expectBase("main")
	p.shell(`test "$(git -C checkout rev-list --count "$(git -C origin rev-parse main)..HEAD")" = 3`)

	for ref, want := range map[string]string{"origin/old": "old", hostile: "refs/heads/" + hostile, "HEAD~2": "main^"} {
		p.push(":")
		p.play("base-ref=" + ref).expect(0)
		p.expectBase(want)
	}
	p.play("base-ref=HEAD").expect(2, "the base is HEAD itself")
	p.play("base-ref=--upload-pack=>ran").expect(2, "could not be fetched")
	p.Env = append(p.Env, "GITHUB_EVENT_NAME=pull_request_target")
	p.play().expect(2, "use pull_request")
}

func TestActionFetchesTheBasesSubmodulesAndLargeFiles(t *testing.T) {
	p := newPullRequest(t, `git lfs install --skip-repo; git lfs track big; echo old >big
		git init -q ../library; (cd ../library; echo 1 >work; `+commitAll+`); git submodule -q add "file://$PWD/../library" library`)
	p.release(1)
	p.push(`echo new >big; (cd ../library; echo 2 >work; ` + commitAll + `); git -C library pull -q`)
	p.shell("git -C checkout submodule -q update --init --depth=1")
	const has = `git -C checkout/library cat-file -e "$(git -C library rev-parse HEAD^)" 2>/dev/null && echo submodule
		grep -rqx old checkout/.git/lfs/objects && echo large; :`
	before := p.must("bash", "-c", has)
	p.play().expect(0)
	if after := p.must("bash", "-c", has); before != "" || len(strings.Fields(after)) != 2 {
		t.Errorf("the checkout had %q of the base's, and now has %q", before, after)
	}
}

func TestGitLabTemplateGatesAgainstWhereTheBranchParted(t *testing.T) {
	var template map[string]struct {
		Variables map[string]string
		Script    []string
		Artifacts struct{ Reports struct{ JUnit string } }
	}
	readYAML(t, "deploy/gitlab-ci.yml", &template)
	job := template[".perfcage"]
	p := newPullRequest(t, "touch a")
	p.release(1)
	p.shell(`(cd origin; touch b; ` + commitAll + `; touch c; ` + commitAll + `); git clone -q --depth=1 "file://$PWD/origin" checkout
		cd perfcage; mkdir deploy; cp -R "$GITHUB_ACTION_PATH/deploy/action" deploy; git init -q; ` + commitAll + `; git tag v1.2.3`)
	base, checkout := strings.TrimSpace(p.must("git", "-C", "origin", "rev-parse", "main")), filepath.Join(p.Dir, "checkout")
	runStep(p.sandbox, workflowStep{Run: strings.Join(job.Script, "\n"), Env: job.Variables}, checkout, "GITHUB_EVENT_NAME=", "CI_PROJECT_DIR="+checkout,
		"CI_MERGE_REQUEST_DIFF_BASE_SHA="+base, "PERFCAGE_REPOSITORY=file://"+p.Dir+"/perfcage", "PERFCAGE_VERSION=v1.2.3").expect(3)
	expectInFile(t, filepath.Join(p.Dir, "arguments"), "<--base-ref><"+base+">")
	expectInFile(t, filepath.Join(p.Dir, "arguments"), "<--junit><"+filepath.Join(checkout, job.Artifacts.Reports.JUnit)+">")
	if changed := p.must("git", "-C", "checkout", "status", "--porcelain"); changed != "" {
		t.Errorf("the job's own files count as a change:\n%s", changed)
	}
}
