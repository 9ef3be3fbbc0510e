package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/text"
)

const starterName = "perfcage.yaml"

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a starter scenario file",
		Long: "Write a commented scenario file, which runs once its command and URL are filled in.\n" +
			"FILE defaults to " + starterName + "; - is standard output. An existing file is never replaced.",
		Example: "  perfcage init\n  perfcage init perf/checkout.yaml",
		Args:    needs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := starterName
			if len(args) > 0 {
				path = args[0]
			}
			if path == "-" {
				_, err := io.WriteString(cmd.OutOrStdout(), yaml.Starter())
				return err
			}
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				path = filepath.Join(path, starterName)
			}
			if err := writeStarter(path); err != nil {
				return err
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s. Fill in its command and URL, then:\n  %s\n",
				text.Safe(path), text.Safe(text.Shell("perfcage", "run", path)))
			return nil
		},
	}
}

func writeStarter(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists and was left as it is; name another file, as in perfcage init other.yaml", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(yaml.Starter())
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path) // half a file would block the next try
	}
	return err
}
