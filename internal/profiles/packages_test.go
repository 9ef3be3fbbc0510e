package profiles

import "testing"

func TestAPathTellsItsPackage(t *testing.T) {
	for file, want := range map[string]Package{
		"/go/pkg/mod/github.com/!burnt!sushi/toml@v1.2.0/lex.go":                      {"github.com/BurntSushi/toml", "v1.2.0"},
		"/cache/go/golang.org/x/net@v0.3.0/html/parse.go":                             {"golang.org/x/net", "v0.3.0"},
		"github.com/BurntSushi/toml@v1.2.0/lex.go":                                    {"github.com/BurntSushi/toml", "v1.2.0"},
		"/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.24.2.linux-amd64/src/os/file.go": {Go, "1.24.2"},
		"/app/node_modules/a/node_modules/@b/c/index.js":                              {"@b/c", ""},
		"/app/node_modules/.pnpm/@b+c@2.0.1_d@3.0.0/node_modules/@b/c/index.js":       {"@b/c", "2.0.1"},
		"/.cargo/registry/src/index.crates.io-6f17/regex-syntax-0.8.2/src/lib.rs":     {"regex-syntax", "0.8.2"},
		"/venv/lib/python3.12/site-packages/yaml/scanner.py":                          {"yaml", ""},
		"/usr/lib/python3.12/json/encoder.py":                                         {Python, "3.12"},
		"/app/main.go":                                                                {},
	} {
		if got := packageInPath(file); got != want {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}

func TestRecordedPackagesAreNoNotes(t *testing.T) {
	if notes := stored(stacks{list: 1}, oldQS).Profiles[0].Notes; len(notes) > 0 {
		t.Errorf("got %q", notes)
	}
}
