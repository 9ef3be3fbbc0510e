package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

// destination is a file that a command will write, and the flag or variable that names it.
type destination struct{ source, path string }

const stepSummary = "GITHUB_STEP_SUMMARY"

// destinations is every file that cmd was told to write.
func destinations(cmd *cobra.Command) []destination {
	var all []destination
	for _, o := range append(ciOutputs(), &output{flag: "html"}, &output{flag: "save"}, &output{flag: "export"}) {
		if flag := cmd.Flags().Lookup(o.flag); flag != nil && flag.Changed {
			all = append(all, destination{"--" + o.flag, flag.Value.String()})
		} else if o.variable != "" {
			all = append(all, destination{o.variable, os.Getenv(o.variable)})
		}
	}
	all = append(all, destination{stepSummary, os.Getenv(stepSummary)})
	return slices.DeleteFunc(all, func(d destination) bool { return d.path == "" || d.path == "-" })
}

// guardFiles refuses an output that would destroy something: an input, another output, or a file
// that a glob put in its place, as in run --junit *.yaml.
func guardFiles(cmd *cobra.Command, args []string) error {
	all := destinations(cmd)
	for i, d := range all {
		for _, other := range all[:i] {
			if d.source != stepSummary && sameFile(other.path, d.path) { // a summary is appended
				return fmt.Errorf("%s and %s name the same file", other.source, d.source)
			}
		}
	}
	inputs := flaggedInputs(cmd)
	for i, arg := range args {
		if cmd.Name() == "budget" && i > 0 {
			inputs = append(inputs, fileInCommand("", arg)...)
		} else {
			inputs = append(inputs, arg)
		}
	}
	if err := refuseOverwrite(cmd, inputs); err != nil {
		return err
	}
	for _, d := range all {
		if kind := precious(d.path, cmd.Name() == "analyze"); kind != "" {
			return fmt.Errorf("%s: %s looks like %s, and would be overwritten; name another file for the report", d.source, d.path, kind)
		}
	}
	return nil
}

// flaggedInputs is the files that flags name, and standard input if it is a file.
func flaggedInputs(cmd *cobra.Command) []string {
	var paths []string
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if list, ok := flag.Value.(pflag.SliceValue); ok && flag.Name == "base" {
			paths = append(paths, list.GetSlice()...)
		} else if flag.Name == "list" {
			paths = append(paths, flag.Value.String())
		}
	})
	if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
		paths = append(paths, "/dev/stdin")
	}
	return paths
}

func refuseOverwrite(cmd *cobra.Command, inputs []string) error {
	for _, d := range destinations(cmd) {
		if info, err := os.Stat(d.path); err == nil && !info.Mode().IsRegular() {
			continue // a device or a pipe holds nothing to lose
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(input, d.path) }) {
			return fmt.Errorf("%s: %s is an input, and would be overwritten; name another file for the report", d.source, d.path)
		}
	}
	return nil
}

// sameFile sees through links. Files that do not exist yet are known by their paths.
func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return realPath(a) == realPath(b)
	}
	return filepath.Clean(a) == filepath.Clean(b) || infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}

// realPath is absolute, and without the links in as much of it as exists.
func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// precious says what kind of input the file at path is, if it is one that no report could be.
func precious(path string, readsSpans bool) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	path = realPath(path)
	switch {
	case isScenario(path):
		return "a scenario or budget file"
	case isStoredData(path):
		return "part of a stored run"
	case readsSpans && isSpans(path):
		return "a span file"
	}
	return ""
}

// isScenario goes by the name first, since a scenario with a mistake in it is worth keeping too.
func isScenario(path string) bool {
	if hasExtension(path, ".yaml", ".yml") {
		return len(opening(path)) > 0 && !bytes.HasPrefix(opening(path), []byte("<"))
	}
	file, err := yamlfile.Open(path)
	return err == nil && file.Root().IsMap() && slices.ContainsFunc(file.Root().Entries(), func(e yamlfile.Entry) bool {
		return e.Key == "load" || e.Key == "processes" || e.Key == "layers"
	})
}

func isStoredData(path string) bool {
	dir, name := filepath.Split(path)
	switch {
	case name == artifacts.StudyFile, name == artifacts.RunFile:
		return bytes.HasPrefix(opening(path), []byte("{"))
	case filepath.Base(dir) == artifacts.ProfilesDir, filepath.Base(dir) == artifacts.LogsDir:
		dir = filepath.Join(dir, "..")
	case !slices.Contains([]string{artifacts.SamplesFile, artifacts.ReadingsFile, artifacts.SpansFile}, name):
		return false
	}
	_, err := os.Stat(filepath.Join(dir, artifacts.RunFile))
	return err == nil
}

// isSpans knows JSON, gzip and zstd under any name.
func isSpans(path string) bool {
	start := string(opening(path))
	return hasExtension(path, ".json", ".jsonl", ".ndjson", ".gz", ".zst", ".pb", ".binpb") ||
		slices.ContainsFunc([]string{"{", "[", "\x1f\x8b", "\x28\xb5\x2f\xfd"}, func(magic string) bool { return strings.HasPrefix(start, magic) })
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// opening is a file's first bytes after any white space.
func opening(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // nothing was written
	start, _ := io.ReadAll(io.LimitReader(f, 512))
	return bytes.TrimSpace(start)
}
