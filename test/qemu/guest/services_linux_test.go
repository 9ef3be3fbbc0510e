package guest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// serves is a scenario whose load asks the service web for a page with a text.
func serves(t *testing.T, text, more string) string {
	return write(t, "s.yaml", `limits: {cpu: 100%, memory: 256M}
compose: compose.yaml
load: {rate: 4, duration: 1s, http: {url: "http://${web.addr}/", expect: {contains: "`+text+`"}}}
`+more)
}

func TestServiceHooksRunWithASecretFromDotEnv(t *testing.T) {
	withEngine(t)
	write(t, ".env", "WORD=hunter2hunter2\n")
	write(t, "compose.yaml", `services:
  web:
    image: localhost/box:1
    command: [httpd, -f, -h, /pages]
    ports: ["80"]
    volumes: [/pages]
    secrets: [word]
    environment: {FIRST: one}
    stop_grace_period: 0s
    pre_start:
      - {command: [sh, -c, 'echo $$FIRST $$SECOND >/pages/index.html; cat /proc/self/cgroup'], environment: {SECOND: two}, image: "localhost/box:1"}
    post_start:
      - {command: [sh, -c, 'cat /run/secrets/word; echo $$THIRD $$(cat /run/secrets/word) >>index.html'], working_dir: /pages, environment: {THIRD: three}}
    pre_stop:
      - {command: [sh, -c, 'echo goodbye']}
secrets: {word: {environment: WORD}}
`)
	r, _ := report(t, 0, serves(t, `one two\nthree hunter2hunter2`, ""))
	if log, _ := os.ReadFile(filepath.Join(r.Dir, "logs/web.steps.log")); !strings.Contains(string(log), "[redacted]goodbye") {
		t.Errorf("the hooks printed %q", log)
	}
}

// The page needs the one-shot service to have ended, and that needs the database, which is slow to listen.
// The image's shell alone can pass the health check.
func TestServiceReadinessGoesByTheImage(t *testing.T) {
	withEngine(t)
	write(t, "Dockerfile", "FROM localhost/box:1\nEXPOSE 81 5432\nSHELL [\"/bin/sh\", \"-c\", \"OWN=1; eval \\\"$0\\\"\"]\n")
	write(t, "compose.yaml", `services:
  db: {build: ., image: shop, command: [sh, -c, 'sleep 20; exec httpd -f -p 5432 -h /www'], stop_grace_period: 0s, restart: always}
  seed:
    image: localhost/box:1
    command: [sh, -c, 'wget -O /tmp/page http://db:5432/ && sleep 15 && cat /tmp/page >/pages/index.html']
    volumes: ["pages:/pages"]
    depends_on: [db]
  web:
    image: shop
    command: [httpd, -f, -h, /pages]
    ports: ["80"]
    volumes: ["pages:/pages"]
    healthcheck: {test: '[ "$$OWN" ]'}
    stop_grace_period: 0s
volumes: {pages: }
`)
	report(t, 0, serves(t, "hello", ""))
}

// A round that counts calls comes before the one that is measured.
func TestServiceBindsForgetAnEarlierRound(t *testing.T) {
	withEngine(t)
	must(t, os.Mkdir("pages", 0o755))
	write(t, "pages/index.html", "first\n")
	write(t, "compose.yaml", `services:
  web:
    image: localhost/box:1
    command: [sh, -c, 'echo more >>/pages/index.html; exec httpd -f -h /pages']
    ports: ["80"]
    volumes: ["./pages:/pages"]
    stop_grace_period: 0s
`)
	const caller = `processes: [{name: caller, command: [sh, -c, "exec sleep 999", "${web.addr}"]}]`
	r, output := report(t, 0, serves(t, `first\nmore`, "calls: true\n"+caller))
	if page, _ := os.ReadFile("pages/index.html"); string(page) != "first\nmore\n" || r.Run.Counted == "" {
		t.Errorf("the rounds left %q\n%s", page, output)
	}
}

// The user's own image of that name is stale. Only BuildKit can be given another in its place.
func TestServiceBasesAreBuiltAfresh(t *testing.T) {
	inGuest(t)
	run(t, nil, 0, engine(), "tag", "localhost/box:1", "shop-base")
	t.Cleanup(func() { run(t, nil, 0, engine(), "rmi", "shop-base") })
	withEngine(t)
	write(t, "page", "fresh")
	write(t, "Base", "FROM localhost/box:1\nCOPY page /www/index.html\n")
	write(t, "Dockerfile", "FROM shop-base\nCMD [\"httpd\", \"-f\", \"-h\", \"/www\"]\n")
	write(t, "compose.yaml", `services:
  base: {build: {dockerfile: Base}, image: shop-base, scale: 0}
  web: {build: ., ports: ["80"], stop_grace_period: 0s}
`)
	if os.Getenv("BUILDKIT") != "" {
		report(t, 0, serves(t, "fresh", ""))
	} else if output := run(t, nil, 3, "perfcage", "run", serves(t, "fresh", "")); !strings.Contains(output, "BUILDKIT") {
		t.Error(output)
	}
}
