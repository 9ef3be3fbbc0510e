package from

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/perf"
)

// loaded converts a source and reads the result as a run does. Each variable is set to its name in lower case.
func loaded(t *testing.T, source string) (Scenario, perf.Scenario) {
	t.Helper()
	return loadedWith(t, source, func(name string) string {
		return strings.Replace(strings.ToLower(name), "base_url", "http://base.test", 1)
	})
}

func loadedWith(t *testing.T, source string, value func(variable string) string) (Scenario, perf.Scenario) {
	t.Helper()
	dir := t.TempDir()
	written, err := convert(source, dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range written.Variables {
		t.Setenv(v.Name, value(v.Name))
	}
	for name, content := range written.Files {
		save(t, filepath.Join(dir, name), string(content))
	}
	path := filepath.Join(dir, "perfcage.yaml")
	save(t, path, string(written.YAML))
	s, err := yaml.Load(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, written.YAML)
	}
	return written, s
}

func save(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q is in:\n%s", text, got)
		}
	}
}

func TestARefusalNamesItsCauseAndNoCredential(t *testing.T) {
	for source, want := range map[string]string{
		"curl -sxme:hunter2@proxy.test a.test":      "option -x may change the request",
		"curl --aws-sigv4=hunter2 a.test":           "option --aws-sigv4",
		"curl -H 'Bearer hunter2' a.test":           "'Name: value'",
		"curl -u me:hunter2":                        "no URL",
		"curl ftp://me:hunter2@a.test/":             "must start with http://",
		"curl a.test/?a=1&token=hunter2":            "put the URL in quotes",
		"curl a.test\nrm hunter2":                   "line 2: this is not a curl command",
		"curl 'a.test":                              "not a command that bash can read",
		`curl a.test -d "^{^\^"a^\^":1^}"`:          "quoted for cmd",
		"curl.exe a.test `\n -d a=1":                "PowerShell",
		"curl a.test -d \"{`\"a`\":1}\"":            "PowerShell",
		`Invoke-WebRequest -Uri "a.test"`:           "PowerShell",
		`curl 'a.test/?a[b]=hunter2'`:               "add --globoff",
		`curl 'a.test/[1-999]'`:                     "up to 100 requests",
		`curl -C - a.test`:                          "stated offset",
		`curl -z file a.test`:                       "write the date",
		`curl -r 0-1 -F a=1 a.test`:                 "Content-Range",
		`curl -F a=@x,y a.test`:                     "nested parts",
		`curl -F 'a=1;headers=hunter2' a.test`:      "part's headers",
		`curl -I -d a=1 a.test`:                     "--head sends no body",
		`curl --request-target '*' a.test`:          "only a path",
		"curl -d a=1 -F b=2 a.test":                 "keep one",
		"curl -d @- a.test":                         "standard input",
		`curl "a.test/${ID%.x}"`:                    "only a plain $NAME",
		`curl -d "price=\$$N" -H 'A: $'"$N" a.test`: "straight before a variable",
		`curl -d $'a=\xff&pwd=hunter2' a.test`:      "not UTF-8",
		"{\n\"log\": {":                             "line 2: not valid JSON",
		`{"log": {"entries": [null]}}`:              "no request of the page's own",
		`{"info": {}}`:                              "not a curl command, a HAR",
		"openapi: 3.1.0\npaths: {}":                 "no operation",
		"openapi: [":                                "not valid YAML",
	} {
		_, err := convert(source, ".")
		if err == nil {
			t.Errorf("%s was accepted", source)
			continue
		}
		holds(t, err.Error(), want)
		lacks(t, err.Error(), "hunter2")
	}
}

func TestCredentialsNeverReachTheFile(t *testing.T) {
	for _, options := range []string{
		`-H 'Authorization: Bearer hunter2'`, `-H 'Authorization: hunter2'`, `-H 'authorization: Basic hunter2'`,
		`-H 'X-Api-Key: hunter2'`, `-H 'X-CSRF: hunter2'`, `--oauth2-bearer hunter2`, `-u me:hunter2`, `-u hunter2:`,
		`-b theme=hunter2`, `-b 'a=1; b=2; c=3; d=hunter2'`, `-b "a=$A; b=hunter2"`,
		`-e 'http://a.test/?access_token=hunter2'`, `-e 'http://a.test/#hunter2'`,
		`http://me:hunter2@a.test/`, `'a.test/?key=hunter2'`, `'a.test/?next=%2Fin%3Ftoken%3Dhunter2'`, `'a.test/x;jsessionid=hunter2'`,
		`-d 'user%5Bpassword%5D=hunter2'`, `-d 'a=1&pwd=hunter2&a=2'`, `-F password=hunter2`, `-F 'meta={"secret":"hunter2"}'`,
		`--json '{"a":[{"clientSecret":"hunter2"}]}'`, `--json '{"tokens":["x","hunter2"]}'`, `--json '{"password":{"value":"hunter2"}}'`,
		`--json '{"password":20240229}'`, `--json '{"dsn":"postgres://me:hunter2@db/x"}'`,
		`--json '{"query":"mutation { login(password: \"hunter2\") }"}'`, `--json '{"x":"eyJhbGciOiJ.hunter2hunter2.sig"}'`,
		`-H 'Content-Type: text/xml' -d '<a><ns:Password t="x">hunter2</ns:Password></a>'`,
		`a.test/by/hunter2-long -H 'X-Token: hunter2-long'`,
	} {
		t.Run(options, func(t *testing.T) {
			written, _ := loaded(t, "curl a.test "+options)
			all := string(written.YAML) + strings.Join(written.Notes, "")
			for _, v := range written.Variables {
				all += v.Name + v.Holds
				lacks(t, " "+v.Name+" ", " PWD ")
			}
			lacks(t, all, "hunter2", "20240229", markStart)
		})
	}
}

func TestASourceIsAFileOrACommand(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "curl request", "\ufeff$ curl a.test/file \\\r\n  --json @body.json\r\n")
	for source, want := range map[string]string{"curl request": "body_file: ../body.json", "curl a.test/text": "http://a.test/text"} {
		s, err := Read(source, "perf")
		if err != nil {
			t.Fatal(err)
		}
		holds(t, string(s.YAML), want)
	}
	if _, err := Read("crul -u me:hunter2 a.test", "."); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a mistyped command gave %v", err)
	}
}

func TestServerSentEventsAreReadAsAStream(t *testing.T) {
	for _, source := range []string{
		"curl -N --compressed -H 'Accept: text/event-stream' a.test",
		"openapi: 3.1.0\npaths: {/feed: {get: {responses: {200: {content: {text/event-stream: {}}}}}}}",
	} {
		written, _ := loaded(t, source)
		holds(t, string(written.YAML), " stream: true\n", "stream: {messages: N}")
		lacks(t, string(written.YAML), "gzip")
	}
}
