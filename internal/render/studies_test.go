package render

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render/document"
)

func TestAStudyWithoutChartsHasItsDocumentOnItsPage(t *testing.T) {
	fit := &analyze.Fit{
		Finding: analyze.Finding{Dir: t.TempDir(), Verdict: analyze.Pass, Summary: "one core is enough"},
		Docker:  "--cpus 1",
	}
	if err := study(artifacts.Fit, analyze.CheckFit, document.Fit, nil, nil).Save(fit); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(fit.Dir, HTMLFile))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"core is enough", fit.Docker} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
