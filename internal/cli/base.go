package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/render/ci"
	"github.com/perfcage/perfcage/internal/study/gobuild"
	"github.com/perfcage/perfcage/internal/text/input"
	"github.com/perfcage/perfcage/internal/text/progress"
)

func buildBaseCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "build-base REF PACKAGE FILE",
		Short: "Compile a Go program as a git revision has it",
		Long: "Build-base writes the main package PACKAGE, as it is at REF, to FILE. It shares its cache with PERF_BASE_REF.\n" +
			"Use it with perf.Prebuilt where the tests themselves should compile nothing, as under sudo.",
		Example: "  perfcage build-base origin/main ./cmd/api bin/api-base",
		Args:    needs(3, 3),
		RunE: func(cmd *cobra.Command, args []string) error {
			return gobuild.BuildAt(cmd.Context(), args[0], args[1], os.Getenv("PERF_LOCK"), args[2], progress.New(cmd.ErrOrStderr()))
		},
	}
}

// comparisonOf judges again the comparison that followed a run. It is nil if none did.
func comparisonOf(ctx context.Context, r *analyze.Report, strict bool) *analyze.Comparison {
	if r.Run == nil || r.Run.Comparison == "" {
		return nil
	}
	return storedComparison(ctx, filepath.Join(input.RealPath(r.Dir), r.Run.Comparison), r.Scenario, strict)
}

func storedComparison(ctx context.Context, dir, scenario string, strict bool) *analyze.Comparison {
	c, err := analyze.CheckComparison(ctx, dir, analyze.CompareOptions{Strict: strict})
	if err != nil {
		why := "its comparison with the base cannot be read: " + cmp.Or(ctx.Err(), err).Error()
		return &analyze.Comparison{Finding: analyze.Finding{Scenario: scenario, Verdict: analyze.Invalid, Summary: why, Reasons: []string{why}}}
	}
	return c
}

func againstBase(c *analyze.Comparison) ci.Result {
	against := ci.Comparison(c)
	against.Name += " against the base"
	return against
}
