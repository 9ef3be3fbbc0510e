package from

import (
	"strings"
	"testing"
)

func TestACommandForCmdGivesTheScenarioOfItsTwinForBash(t *testing.T) {
	for name, twins := range map[string]struct{ cmd, bash string }{
		"carets around everything": {
			"curl ^\"http://a.test/?a=^%^20^&b^\\^[c^\\^]=1^\" ^\n  -H ^\"X-A: ^\\^\"b^\\^\";v=1^\" ^\n  --data-raw ^\"it's^\n\n2^^8 ^$a^\"",
			`curl 'http://a.test/?a=%20&b\[c\]=1' -H 'X-A: "b";v=1' --data-raw $'it\'s\n2^8 $a'`,
		},
		"carets in the body alone": {`curl "a.test" --json ^"^{^\^"a^\^":^[2^]^}^"`, `curl a.test --json '{"a":[2]}'`},
		"doubled quotes":           {`curl.exe "a.test" --json "{""a"":""""}"`, `curl a.test --json '{"a":""}'`},
		"continued lines":          {"curl a.test ^ \n -d \"a=\\\"b\\c\\\\\" -d \"\"", `curl a.test -d 'a="b\c\' -d ''`},
		"several commands":         {"curl ^\"a.test/a^\" &\ncurl ^\"a.test/b^\"", "curl a.test/a; curl a.test/b"},
		"a variable":               {"curl a.test/%C3%A9%20 ^\n -H \"X-A: %DB_NAME%\"", `curl a.test/%C3%A9%20 -H "X-A: $DB_NAME"`},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := loaded(t, twins.cmd)
			want, _ := loaded(t, twins.bash)
			holds(t, got.Notes[0], "cmd")
			same(t, strings.Replace(string(got.YAML), "# "+got.Notes[0]+"\n", "", 1), string(want.YAML))
		})
	}
}
