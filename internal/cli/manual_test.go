package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/scenario/yaml"
)

// manual is each page by its path.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	paths, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(paths, "../../README.md") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(content)
	}
	return pages
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheManualIsShortAndItsLinksLeadSomewhere(t *testing.T) {
	pages, words := manual(t), 0
	for path, page := range pages {
		words += len(strings.Fields(page))
		for _, link := range regexp.MustCompile(`\]\(([^)#]*)#?([^)]*)\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `\W*$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
	if words >= 15_000 {
		t.Errorf("the manual has %d words", words)
	}
}

func TestTheManualsCommandsParse(t *testing.T) {
	n := 0
	for path, page := range manual(t) {
		for line := range strings.Lines(strings.Join(blocks(page, "sh"), "")) {
			words, err := shlex.Split(line)
			if err != nil || len(words) == 0 || words[0] != "perfcage" {
				continue
			}
			n++
			root := &cobra.Command{}
			root.AddCommand(commands()...)
			cmd, args, err := root.Find(words[1:])
			if err != nil || cmd.ParseFlags(args) != nil || cmd.ValidateArgs(cmd.Flags().Args()) != nil {
				t.Errorf("%s: %s", path, line)
			}
		}
	}
	if n < 15 {
		t.Errorf("only %d commands were found", n)
	}
}

func TestTheManualsScenariosAreValid(t *testing.T) {
	pages, n := manual(t), 0
	t.Chdir(t.TempDir())
	for path, page := range pages {
		for _, block := range blocks(page, "yaml") {
			if strings.HasPrefix(block, "- uses:") || strings.HasPrefix(block, "include:") || strings.HasPrefix(block, "layers:") {
				continue
			}
			n++
			if !strings.Contains(block, "load:") {
				block += "processes: [{name: api, command: 'api ${db.addr}'}, {name: db, command: db}]\nload: {rate: 1, duration: 1m, http: 'http://${api.addr}/'}\ntrace: true\n"
			}
			if os.WriteFile("s.yaml", []byte(block), 0o644) != nil || os.WriteFile("users.csv", []byte("user\nann\n"), 0o644) != nil {
				t.Fatal("cannot write")
			}
			if _, err := yaml.Load("s.yaml"); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if n < 6 {
		t.Errorf("only %d scenarios were found", n)
	}
}
