package yaml

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A key is read only through Get or Need with its name, or through oneOf with requestsAnd.
var keyUse = regexp.MustCompile(`\.(?:Get|Need)\(("\w+")\)|oneOf\(f, requestsAnd\(([^)]+)\)`)

func TestManualNamesEveryKeyThatIsRead(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	manual = regexp.MustCompile(`(?s)\n## Scenario files\n.*?\n## `).Find(manual)
	sources, _ := filepath.Glob("*.go")
	keys := map[string]bool{}
	for _, key := range requestsAnd() {
		keys[key] = true
	}
	for _, path := range sources {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, use := range keyUse.FindAllStringSubmatch(string(source), -1) {
			for key := range strings.SplitSeq(use[1]+use[2], ", ") {
				keys[strings.Trim(key, `"`)] = true
			}
		}
	}
	if !keys["stop_grace"] || !keys["mix"] {
		t.Fatalf("the search missed keys; it found %v", keys)
	}
	for key := range keys {
		if !strings.Contains(string(manual), "`"+key+"`") {
			t.Errorf("docs/reference.md does not describe the key %s", key)
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllStringSubmatch(string(manual), -1) {
		if !keys[row[1]] {
			t.Errorf("docs/reference.md describes a key %s that is not read", row[1])
		}
	}
}

func TestExamplesAreValid(t *testing.T) {
	for _, name := range []string{"cluster.yaml", "nginx.yaml", "node-postgres/shop.yaml"} {
		if _, err := Load(filepath.Join("../../../scenarios/examples", name)); err != nil {
			t.Error(err)
		}
	}
}
