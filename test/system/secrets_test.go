package system

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const leakyLoad = `
load:
  count: 4
  data: users.csv
  flow:
    - http: {url: "http://%[1]s/login", body: {user: "${data.user}", password: "${data.password}"}}
      capture: {t: t}
    - http:
        url: "http://%[1]s/cart?user=${data.user}&note=${env.PLAIN_NAME}"
        headers: {Authorization: "Bearer ${var.t}", X-Api-Key: "${data.k}", Cookie: "sid=%[2]s"}
        body: {client_secret: %[3]q}
slos: [errors < 90%%, span(handle).p50 < 1s]
`

// Every planted secret holds MARKED, which nothing that perfcage writes or prints may.
func TestNoCommandStoresOrPrintsASecret(t *testing.T) {
	const seed = 1
	s, random := newSandbox(t, "python3", "git"), rand.New(rand.NewPCG(seed, seed))
	secret := func(awkward string) string {
		chars, b := []rune("abcdefghijklmnopqrstuvwxyzABCDEF0123456789"+strings.Repeat(awkward, 2)), []rune("MARKED")
		for range 10 + random.IntN(20) {
			b = append(b, chars[random.IntN(len(chars))])
		}
		return string(b) + "z"
	}
	const awkward = "+/=%&é <"
	app, err := os.ReadFile("testdata/leaky/app.py")
	if err != nil {
		t.Fatal(err)
	}
	s.write("app.py", string(app))
	s.write(".env", fmt.Sprintf("DB_PASSWORD='%s'\nexport DATABASE_URL=postgres://shop:%s@db/shop\n", secret(awkward), secret("")))
	s.write("config/app.env", "SIGNING_KEY="+secret("+/=")+"\n")
	rows := "user,password,k\n"
	for n := range 50 {
		rows += fmt.Sprintf("u%d,%s,%s\n", n, secret(awkward), secret("+/="))
	}
	s.write("users.csv", rows)
	s.Env = append(s.Env, "APP_API_TOKEN="+secret(awkward), "PLAIN_NAME="+secret(awkward), "COLLECTOR="+filepath.Join(s.Dir, "collector.jsonl"))
	load := func(addr string) string {
		return "trace: true\nprofile: false" + fmt.Sprintf(leakyLoad, addr, secret(""), secret(awkward))
	}
	s.write("s.yaml", load("${api.addr}")+fmt.Sprintf(`processes:
  - name: api
    command: [python3, app.py, "${api.port}", --client-secret, %q, --env-file=config/app.env]
    env: {APP_SMTP_PASSWORD: %q}
    ready: {tcp: "${api.addr}", stable: 10ms}
`, secret(awkward), secret(awkward)))
	s.write(".gitignore", "out\n")
	s.shell("git init -q . && git add -A && for n in 1 2; do git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m $n; done")

	marked, commands := regexp.MustCompile(`.{0,60}MARKED.{0,40}`), 0
	run := func(want int, args ...string) {
		t.Helper()
		if commands++; args[0] != "report" && args[len(args)-1] != "--once" {
			args = append(args, "--junit", fmt.Sprint("out/", commands, ".xml"), "--markdown", fmt.Sprint("out/", commands, ".md"))
		}
		got := s.run(args...).expect(want)
		if leak := marked.FindString(got.Stdout + got.Stderr); leak != "" {
			t.Errorf("perfcage %s printed %s", args, leak)
		}
	}
	s.Env = append(s.Env, "PERF_ARTIFACTS=out/runs")
	run(0, "run", "s.yaml")
	run(0, "check", "out/runs/s", "--json")
	run(0, "report", "out/runs/s")
	run(0, "summary", "out/runs")
	run(0, "analyze", "out/runs/s/latest", "--json", "--html", "out/spans.html", "--export", "out/spans.csv")
	run(1, "run", "s.yaml", "--once")
	run(3, "compare", "s.yaml", "--base-ref", "HEAD~1", "--budget", "100ms")
	run(3, "trend", "s.yaml", "--range", "HEAD~1..", "--budget", "100ms")

	free, _ := net.Listen("tcp", "127.0.0.1:0")
	addr := free.Addr().String()
	_ = free.Close()
	_, port, _ := net.SplitHostPort(addr)
	deployed := s.startProgram("python3", "app.py", port)
	deployed.await("its port", func() bool {
		c, err := net.Dial("tcp", addr)
		return err == nil && c.Close() == nil
	})
	run(1, "load", addr+"/cart?user=u0&token="+secret(""), "-n", "2", "-H", "Authorization: Bearer "+secret(""), "--body", `{"password":"`+secret("")+`"}`)
	s.write("deployed.yaml", load(addr))
	run(0, "run", "deployed.yaml", "--shard", "1/1")
	s.Env = append(s.Env, "PLAIN_NAME=", "FAIL=1") // a merge is often made elsewhere
	run(0, "merge", "out/runs/deployed", "--spans", "collector.jsonl", "--json")
	run(3, "run", "s.yaml")

	var redacted int
	err = filepath.WalkDir(filepath.Join(s.Dir, "out"), func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		if leak := marked.Find(content); leak != nil {
			t.Errorf("%s holds %s", path, leak)
		}
		redacted += strings.Count(string(content), "[redacted]")
		return err
	})
	if err != nil || redacted < 500 {
		t.Errorf("only %d secrets reached the files: %v", redacted, err)
	}
}
