package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/version"
)

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  perfcage version --json",
		Args:    needs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if asJSON {
				return store.EncodeJSON(cmd.OutOrStdout(), map[string]any{
					"version": version.String(), "go": runtime.Version(), "platform": platform, "run_format": artifacts.FormatVersion,
				})
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "perfcage %s (%s, %s, run format %d)\n",
				version.String(), runtime.Version(), platform, artifacts.FormatVersion)
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
