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
		Long:    "Report renders a stored run, comparison, capacity or fit with this version, and prints the page's path.\nIt exits 0 whatever the verdict.",
		Example: "  perfcage report _artifacts/checkout/latest",
		Args:    needs(1, 1),
	}
	asJSON := addJSON(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, dir, err := renderAgain(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return show(cmd, *asJSON, result, func(any, text.Style) string { return text.Safe(filepath.Join(dir, render.HTMLFile)) + "\n" })
	}
	return cmd
}

func renderAgain(ctx context.Context, path string) (result any, dir string, err error) {
	question, err := storedQuestion(path)
	if err != nil {
		return nil, "", err
	}
	switch question {
	case artifacts.Compare:
		c, err := analyze.CheckComparison(ctx, path, analyze.CompareOptions{})
		if err != nil {
			return nil, "", err
		}
		return c, c.Dir, render.SaveComparison(c)
	case artifacts.Capacity:
		c, err := analyze.CheckCapacity(ctx, path)
		if err != nil {
			return nil, "", err
		}
		return c, c.Dir, render.SaveCapacity(c)
	case artifacts.Fit:
		f, err := analyze.CheckFit(ctx, path)
		if err != nil {
			return nil, "", err
		}
		return f, f.Dir, render.SaveFit(f)
	}
	r, err := analyze.Check(ctx, path, analyze.CheckOptions{})
	if err != nil {
		return nil, "", err
	}
	return r, r.Dir, render.SaveRun(r)
}
