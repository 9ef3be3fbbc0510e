package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/scenario/from"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text"
)

const starterName = "perfcage.yaml"

func initCommand() *cobra.Command {
	var source string
	command := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a scenario file: a starter, or one from curl, HAR or OpenAPI",
		Long: "Write a commented scenario file, which runs once its command and URL are filled in.\n" +
			"In a folder with a compose file, it starts from that.\n" +
			"With --from, write one from curl commands, a HAR recording or an OpenAPI description,\n" +
			"with credentials turned into ${env.*}.\n" +
			"FILE defaults to " + starterName + "; - is standard output. An existing file is never replaced.",
		Example: "  perfcage init\n  perfcage init perf/checkout.yaml --from checkout.har\n  perfcage init --from 'curl -d item=42 localhost:8080/cart'",
		Args:    needs(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := starterName
			if len(args) > 0 {
				path = args[0]
			}
			if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
				path = filepath.Join(path, starterName)
			}
			if !cmd.Flags().Changed("from") {
				if s, found := from.Compose(filepath.Dir(path)); found {
					return deliver(cmd, path, s, "Check its URL")
				}
				return deliver(cmd, path, from.Scenario{YAML: []byte(yaml.Starter())}, "Fill in its command and URL")
			}
			if source == "" {
				return errors.New("--from is empty; give a file, - for standard input, or a curl command")
			}
			s, err := from.Read(source, filepath.Dir(path))
			if err != nil {
				return err
			}
			return deliver(cmd, path, s, "Check that you may put load on the addresses in it")
		},
	}
	command.Flags().StringVar(&source, "from", "", "a HAR, OpenAPI or curl `SOURCE`: a file, - for standard input, or the curl command itself")
	return command
}

// deliver writes a scenario to its file or to standard output, and says what is left to do.
func deliver(cmd *cobra.Command, path string, s from.Scenario, next string) (err error) {
	if path == "-" {
		_, err = cmd.OutOrStdout().Write(s.YAML)
	} else {
		err = writeNew(path, s.YAML)
	}
	for name, content := range s.Files {
		file := filepath.Join(filepath.Dir(path), name)
		if there, _ := os.ReadFile(file); err == nil && !bytes.Equal(there, content) {
			err = writeNew(file, content)
		}
	}
	if err != nil {
		return err
	}
	stderr := cmd.ErrOrStderr()
	for _, note := range s.Notes {
		fmt.Fprintln(stderr, text.Safe(note))
	}
	if len(s.Variables) > 0 {
		var rows [][]string
		for _, v := range s.Variables {
			rows = append(rows, []string{v.Name, v.Holds})
		}
		fmt.Fprint(stderr, "Set these variables:\n", text.Table("  ", "ll", rows))
	}
	if path != "-" {
		fmt.Fprintf(stderr, "Wrote %s. %s, then:\n  %s\n", text.Safe(path), next, text.Safe(text.Shell("perfcage", "run", path)))
	}
	return nil
}

func writeNew(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return store.Failed(err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists and was left as it is; name another file, as in perfcage init other.yaml", path)
	}
	if err != nil {
		return store.Failed(err)
	}
	_, err = file.Write(content)
	err = errors.Join(err, file.Close())
	if err != nil {
		_ = os.Remove(path) // half a file would block the next try
	}
	return store.Failed(err)
}
