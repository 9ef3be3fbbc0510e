package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/analyze"
	"github.com/perfcage/perfcage/internal/study/checkout"
	"github.com/perfcage/perfcage/internal/study/gobuild"
	"github.com/perfcage/perfcage/perf"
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
			if info, err := os.Stat(args[2]); err == nil && (!info.Mode().IsRegular() || info.Mode()&0o111 == 0) {
				return errors.New(args[2] + " exists and is not a program; name another file")
			}
			rev, err := checkout.Find(cmd.Context(), ".", args[0])
			if err != nil {
				return err
			}
			return gobuild.BuildAt(cmd.Context(), rev, args[1], os.Getenv("PERF_LOCK"), args[2])
		},
	}
}

// openBase checks out the revision for the scenario in file.
func openBase(ctx context.Context, ref, file string, head perf.Scenario) (*checkout.Tree, error) {
	rev, err := checkout.Find(ctx, head.Dir, ref)
	if err != nil {
		return nil, err
	}
	folder, _ := rev.Relative(head.Dir)
	hasUser := func(s perf.Step) bool { return s.User != "" }
	changesUser := slices.ContainsFunc(head.Build, hasUser) || slices.ContainsFunc(head.Processes, func(p perf.Process) bool {
		return p.User != "" || slices.ContainsFunc(slices.Concat(p.Before, p.After), hasUser)
	})
	tree, err := rev.Open(ctx, filepath.Join(folder, filepath.Base(file)), changesUser && os.Geteuid() == 0)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(tree.Counterpart(head.Dir), 0o755); err != nil {
		tree.Close()
		return nil, err
	}
	return tree, nil
}

// comparisonOf judges again the comparison that followed a run. It is nil if none did.
func comparisonOf(ctx context.Context, r *analyze.Report, strict bool) *analyze.Comparison {
	if r.Run == nil || r.Run.Comparison == "" {
		return nil
	}
	dir := filepath.Join(realPath(r.Dir), r.Run.Comparison)
	c, err := analyze.CheckComparison(ctx, dir, analyze.CompareOptions{Strict: strict})
	if err != nil {
		why := "its comparison with the base cannot be read: " + cmp.Or(ctx.Err(), err).Error()
		return &analyze.Comparison{Finding: analyze.Finding{Scenario: r.Scenario, Verdict: analyze.Invalid, Summary: why, Reasons: []string{why}}}
	}
	return c
}
