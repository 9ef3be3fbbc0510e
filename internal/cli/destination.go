package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/text/input"
)

// claim makes a file one of the command's outputs, before any time is spent: nothing can then read it. It refuses
// one that cannot be written, or that is not what own knows for an earlier output of its kind.
func claim(source, path string, own *regexp.Regexp) (err error) {
	if isOwnStream(path) {
		_, err = input.Reserve(source, path)
	} else {
		_, err = store.Claim(source, path, own)
	}
	if info, statErr := os.Stdin.Stat(); err == nil && statErr == nil && info.Mode().IsRegular() {
		err = input.Check("/dev/stdin")
	}
	if err != nil {
		return err
	}
	return writable(source, path)
}

// isOwnStream reports whether path is where standard output or error goes. Such a file is added to.
func isOwnStream(path string) bool {
	file, _ := os.Stat(path)
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	return os.SameFile(file, stdout) || os.SameFile(file, stderr)
}

// writable makes the file's folder and tries the file, leaving it as it was.
func writable(source, path string) error {
	if path == "" || path == "-" {
		return errors.New(source + ": name a file")
	}
	info, err := os.Lstat(path)
	existed := err == nil
	if existed && info.Mode()&os.ModeNamedPipe != 0 {
		return nil
	}
	var f *os.File
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	}
	if err == nil {
		err = f.Close()
	}
	if err == nil && !existed {
		err = os.Remove(path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
}

// claimFlag is claim for the file of a flag, if that was given.
func claimFlag(cmd *cobra.Command, name string, own *regexp.Regexp) error {
	if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() != "" {
		return claim("--"+name, flag.Value.String(), own)
	}
	return nil
}

// writeOutput writes in place and not by renaming, since the path may be a pipe or a device.
func writeOutput(path string, mode int, content []byte) error {
	if isOwnStream(path) {
		mode = os.O_APPEND
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err == nil {
		_, err = f.Write(content)
		err = errors.Join(err, f.Close())
	}
	return store.Failed(err)
}
