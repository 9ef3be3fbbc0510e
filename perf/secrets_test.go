package perf

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/internal/system/proc/fake"
)

func TestSecretsAndCommandsInASystemsOutput(t *testing.T) {
	scripted(t, "a process that echoes its secrets and dies leaves them in no file", func(s stage) {
		s.Setenv("SHOP_API_KEY", "madeUp-inherited")
		scenario, leaky := dbAndAPI(), fake.ExitAfter(0, 1)
		scenario.Processes[0].Command = []string{"db", "--password", "madeUp-flag", "-pmadeUp-env"}
		scenario.Processes[0].Env = map[string]string{"DB_PASS": "madeUp-env", "DSN": "mysql://u:madeUp%2Durl@${self.addr}/x"}
		scenario.Load.Target = HTTP{URL: "http://${api.addr}/?sig=madeUp-query"}
		leaky.Output = "got madeUp-inherited madeUp-flag madeUp-env madeUp-url ##[error]x\n"
		s.script("db", leaky)
		r := s.run(scenario)
		s.expect(r, 3, "got [redacted] [redacted] [redacted] [redacted]")
		err := filepath.WalkDir(r.Dir, func(path string, _ fs.DirEntry, err error) error {
			if content, _ := os.ReadFile(path); strings.Contains(string(content), "madeUp") {
				s.Errorf("%s holds a secret", path)
			}
			return err
		})
		var page strings.Builder
		if err != nil || Print(&page, r) != nil || !strings.Contains(page.String(), `##\[error]x`) {
			s.Errorf("%v; the page:\n%s", err, &page)
		}
	})
	scripted(t, "ordinary values and the scenario's names stay", func(s stage) {
		scenario, failing := dbAndAPI(), fake.ExitAfter(0, 1)
		scenario.Trace, scenario.SLOs = true, []string{"span(checkout).p99 < 1s"}
		scenario.Processes[0].Env = map[string]string{
			"POSTGRES_PASSWORD": "postgres", "APP_USER": "shop", "APP_PASSWORD": "shop", "SECRET": "checkout", "AUTH": "${self.addr}",
		}
		failing.Output = "postgres shop checkout 127.0.0.1:15000\n"
		s.script("db", failing)
		s.expect(s.run(scenario), 3, "postgres shop checkout 127.0.0.1:15000")
	})
}
