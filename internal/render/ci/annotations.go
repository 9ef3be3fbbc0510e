package ci

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotations writes a GitHub workflow command for each check that did not pass, at its line:
// a warning for one that is undecided, and otherwise an error.
func Annotations(w io.Writer, results []Result) error {
	var b strings.Builder
	for _, r := range results {
		said := map[string]bool{} // a failed start is every SLO's message, and is worth one annotation
		for _, c := range r.cases() {
			if c.Status == Passed || said[c.Message] {
				continue
			}
			said[c.Message] = true
			if c.Status == Undecided {
				b.WriteString("::warning ")
			} else {
				b.WriteString("::error ")
			}
			if c.File != "" {
				fmt.Fprintf(&b, "file=%s,", commandProperty.Replace(text.Guarded(text.Safe(inRepository(c.File)))))
				if c.Line > 0 {
					fmt.Fprintf(&b, "line=%d,", c.Line)
				}
			}
			fmt.Fprintf(&b, "title=%s::%s\n", commandProperty.Replace(text.Guarded(text.Safe(r.Name+": "+c.Name))), commandData.Replace(text.Guarded(text.SafeLines(r.explain(c), ""))))
		}
	}
	return text.WriteCommands(w, b.String())
}

// inRepository makes a path relative to the checkout, as CI systems need it to link a line.
func inRepository(path string) string {
	abs, err := filepath.Abs(path)
	if path == "" || err != nil {
		return path
	}
	for _, root := range []string{os.Getenv("GITHUB_WORKSPACE"), os.Getenv("CI_PROJECT_DIR"), "."} {
		if dir, err := filepath.Abs(root); root != "" && err == nil {
			if rel, err := filepath.Rel(dir, abs); err == nil && filepath.IsLocal(rel) {
				return rel
			}
		}
	}
	return path
}
