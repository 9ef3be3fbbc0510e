package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/render"
	"github.com/perfcage/perfcage/internal/text"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report DIR",
		Short:   "Write a stored directory's report.html and report.json again",
		Long:    "Report renders a stored run or study with this version, and prints the page's path.\nIt exits 0 whatever the verdict.",
		Example: "  perfcage report _artifacts/checkout/latest",
		Args:    needs(1, 1),
	}
	asJSON := addJSON(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := renderAgain(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return show(cmd, *asJSON, result, func(any, text.Style) string {
			return text.Safe(filepath.Join(storedDir(args[0]), render.HTMLFile)) + "\n"
		})
	}
	return cmd
}

func renderAgain(ctx context.Context, path string) (any, error) {
	question, err := storedQuestion(path)
	if err != nil {
		return nil, err
	}
	if kind, found := render.Studies[question]; found {
		answer, err := kind.Check(ctx, path)
		if err != nil {
			return nil, err
		}
		return answer, kind.Save(answer)
	}
	r, err := analyze.Check(ctx, path, analyze.CheckOptions{})
	if err != nil {
		return nil, err
	}
	r.Comparison = comparisonOf(ctx, r, false)
	return r, render.SaveRun(r)
}

// storedDir is the directory that a path stands for.
func storedDir(path string) string {
	if study, err := artifacts.OpenStudy(path); err == nil {
		return study.Dir
	}
	if run, err := artifacts.Open(path); err == nil {
		return run.Dir
	}
	return path
}
