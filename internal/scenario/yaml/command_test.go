package yaml

import (
	"slices"
	"strings"
	"testing"
)

func TestPlainCommandLineIsSplitWithoutAShell(t *testing.T) {
	for line, want := range map[string][]string{
		`./api -listen ${api.addr}`:           {"./api", "-listen", "${api.addr}"},
		`psql -c 'select 1; -- $x' "a b" ''`:  {"psql", "-c", "select 1; -- $x", "a b", ""},
		`api --key=${env.KEY:-a b}/${a.port}`: {"api", "--key=${env.KEY:-a b}/${a.port}"},
		`echo $${a.b} a#b`:                    {"echo", "$${a.b}", "a#b"},
		`sh -c 'exec api $HOME ${a.addr}'`:    {"sh", "-c", "exec api $HOME ${a.addr}"},
	} {
		if got, err := splitCommand(line); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func TestCommandLineWithShellSyntaxGoesToAShellWhole(t *testing.T) {
	for _, line := range []string{
		"make && ./api ${api.addr}", "api > log", "PORT=1 api", `echo "$HOME"`, "exec api", "cat *.sql", "a\nb", `grep "\d"`, "exit 1", "~/bin/api",
	} {
		if got, err := splitCommand(line); err != nil || !slices.Equal(got, []string{"/bin/sh", "-c", line}) {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func TestCommandLineThatWouldBeMisreadIsRefused(t *testing.T) {
	for line, want := range map[string]string{`api "open`: "quote", "api ${env.KEY} | tee log": "as code"} {
		if _, err := splitCommand(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
