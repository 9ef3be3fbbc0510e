package html

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheIndexListsEveryRunAndLinksOnlyToPages(t *testing.T) {
	dir := t.TempDir()
	kept := make([]Kept, 2*tableRows)
	for i := range kept {
		kept[i].Name, kept[i].Dir, kept[i].Origin.Branch = "shop", filepath.Join(dir, "killed"), fmt.Sprint("branch", i, "x")
	}
	kept[0].Dir = dir
	if err := os.WriteFile(filepath.Join(dir, "report.html"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	page := render(t, func(w io.Writer) error { return Index(w, dir, nil, kept) })
	if !strings.Contains(page, "branch0x") || !strings.Contains(page, "./report.html") || strings.Contains(page, "killed/report.html") {
		t.Error("the oldest run is missing, or a link leads nowhere")
	}
}
