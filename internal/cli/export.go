package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// addExport adds --export, and refuses a file that cannot be written before any span is read. It follows addOutputs,
// whose guard it runs first.
func addExport(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "export", "", "also write the table's spans to `FILE` as CSV, one a row")
	guard := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if err := guard(cmd, args); err != nil || !cmd.Flags().Changed("export") {
			return err
		}
		if *path == "" || *path == "-" {
			return errors.New("--export: name a file")
		}
		if err := writable(cmd, *path); err != nil {
			return fmt.Errorf("--export: %w", err)
		}
		return nil
	}
}
