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
	switch question {
	case artifacts.Compare:
		return saved(render.SaveComparison)(analyze.CheckComparison(ctx, path, analyze.CompareOptions{}))
	case artifacts.Capacity:
		return saved(render.SaveCapacity)(analyze.CheckCapacity(ctx, path))
	case artifacts.Fit:
		return saved(render.SaveFit)(analyze.CheckFit(ctx, path))
	case artifacts.Bisect:
		return saved(render.SaveBisection)(analyze.CheckBisection(ctx, path))
	case artifacts.Trend:
		return saved(render.SaveTrend)(analyze.CheckTrend(ctx, path))
	}
	r, err := analyze.Check(ctx, path, analyze.CheckOptions{})
	if err == nil {
		r.Comparison = comparisonOf(ctx, r, false)
	}
	return saved(render.SaveRun)(r, err)
}

func saved[T any](save func(*T) error) func(*T, error) (any, error) {
	return func(result *T, err error) (any, error) {
		if err != nil {
			return nil, err
		}
		return result, save(result)
	}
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
