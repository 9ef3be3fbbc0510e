package profiles

import (
	"testing"

	"github.com/perfcage/perfcage/artifacts"
)

func TestAnEditInAVendoredModuleIsFoundByItsTrimmedPath(t *testing.T) {
	changed := &artifacts.ChangedFiles{Root: "/app", Lines: map[string][][2]int{"vendor/golang.org/x/net/html/escape.go": {{5, 7}}}}
	for module, want := range map[string]bool{"golang.org/x/net": true, "example.com/web": false} {
		at := &site{file: module + "@v0.63.0/html/escape.go", line: 5, origin: library}
		if at.in.Name = module; holdsChange(at, changed) != want {
			t.Errorf("%s: want %v", module, want)
		}
	}
}
