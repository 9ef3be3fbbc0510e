package system

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
)

// compareItself runs a scenario against itself for a few rounds.
func (s *sandbox) compareItself(scenario string) (c analyze.Comparison) {
	s.t.Helper()
	file := s.write("s.yaml", scenario+briefLoad)
	s.run("compare", "--json", "--whole-rounds", "--metric=p50 +1000%", file, file).expect(0).decode(&c)
	if c.Rounds < 2 {
		s.t.Fatalf("%d rounds: %s", c.Rounds, c.Summary)
	}
	return c
}

func TestAStepThatRunsOnceLeavesEveryRoundTheSameFolder(t *testing.T) {
	s := newAppSandbox(t)
	c := s.compareItself(`
processes:
  - name: db
    command: ./app -listen ${db.addr}
    ready: {stable: 0}
    after:
      - {once: true, command: 'echo >> seeds; echo seeded > ${db.dir}/rows; chmod 640 ${db.dir}/rows; ln -s rows ${db.dir}/link'}
  - name: api
    command: ./app -listen ${api.addr}
    ready: {stable: 0}
    before: ['echo $(cat ${db.dir}/link) $(ls -l ${db.dir}/rows | cut -c 1-10) >> seen; echo dirty >> ${db.dir}/rows']`)
	if seeds := len(s.read("seeds")); seeds != 2 {
		t.Errorf("two sides were seeded %d times", seeds)
	}
	if seen := s.read("seen"); seen != strings.Repeat("seeded -rw-r-----\n", 2*c.Rounds) {
		t.Errorf("%d rounds saw:\n%s", c.Rounds, seen)
	}
}

func TestInitdbAloneIsCopiedUnasked(t *testing.T) {
	s := newAppSandbox(t)
	initdb := filepath.Join(s.Dir, "bin", "initdb")
	if err := os.Mkdir(filepath.Dir(initdb), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(initdb, []byte("#!/bin/sh\necho >> inits; mkdir $1 && touch $1/PG_VERSION\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	c := s.compareItself(`
processes:
  - name: api
    command: ./app -listen ${api.addr}
    ready: {stable: 0}
    before: ['` + initdb + ` ${api.dir}/data', 'echo >> others; rm ${api.dir}/data/PG_VERSION']`)
	if inits, others := len(s.read("inits")), len(s.read("others")); inits != 2 || others != 2*c.Rounds {
		t.Errorf("in %d rounds, initdb ran %d times and the other step %d", c.Rounds, inits, others)
	}
}

func TestOnlyTheFirstRoundWaitsOutAnIgnoredStopSignal(t *testing.T) {
	s := newAppSandbox(t)
	s.write("deaf.sh", "trap 'sleep 1; echo >> waited' TERM\ntouch $1/up\nwhile :; do sleep 1; done\n")
	s.compareItself(`
processes:
  - {name: deaf, command: 'sh deaf.sh ${deaf.dir}', stop_grace: 2s, ready: {command: 'test -e ${deaf.dir}/up', stable: 0}}
  - {name: api, command: './app -listen ${api.addr}', ready: {stable: 0}}`)
	if waited := len(s.read("waited")); waited != 2 {
		t.Errorf("the grace was waited out %d times for two sides", waited)
	}
}

func TestBaseRefReadsALoadFileThatOnlyHeadHas(t *testing.T) {
	s := newSandbox(t, "git")
	s.subject("api", "-work 100", "count: 20", "")
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"commit", "-qm", "base"}} {
		git := exec.Command("git", append([]string{"-C", s.Dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	s.write("body.json", "{}")
	s.write("api.yaml", strings.Replace(s.read("api.yaml"), `/work"`, `/work", body_file: body.json`, 1))
	s.run("compare", "api.yaml", "--base-ref", "HEAD", "--whole-rounds", "--metric=p50 +1000%").expect(0, "NO-CHANGE")
}
