package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEveryCommandHasAnExampleAndTheManualHasEveryFlag(t *testing.T) {
	var manual string
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual += string(content)
	}
	for _, cmd := range commands() {
		if !cmd.Hidden && !strings.Contains(cmd.Example, "perfcage "+cmd.Name()) {
			t.Errorf("%s has no example", cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(manual, "--"+flag.Name) {
				t.Errorf("the manual lacks %s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}
