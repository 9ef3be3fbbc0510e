package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/perfcage/perfcage/analyze"
)

const changesFile = "changes.yaml"

// A change is a mistake to plant in a system, and what the first cause must say of it.
type change struct {
	Name  string // SYSTEM/CHANGE, once it is read
	Both  []edit // committed, so the base has them too
	Edits []edit
	Run   []string // a command that follows the edits
	Cause struct {
		Kinds, Services []string
		Text            *regexp.Regexp
	}
	busy bool // it is compared beside bursty neighbours
}

// An edit replaces a text that its file has exactly once. Without one to find, it adds to the file's end, or makes the file.
type edit struct{ File, Find, Put string }

func readChanges(systems string) (all []change, err error) {
	files, _ := filepath.Glob(filepath.Join(systems, "*", changesFile))
	for _, file := range files {
		content, err := os.ReadFile(file)
		var changes []change
		decoder := yaml.NewDecoder(bytes.NewReader(content))
		decoder.KnownFields(true)
		if err := errors.Join(err, decoder.Decode(&changes)); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, c := range changes {
			c.Name = filepath.Base(filepath.Dir(file)) + "/" + c.Name
			all = append(all, c)
		}
	}
	return all, nil
}

func (c change) system() string { return filepath.Dir(c.Name) }

func (c change) explainedBy(cause analyze.Cause) bool {
	return slices.Contains(c.Cause.Kinds, cause.Kind) && slices.Contains(c.Cause.Services, cause.Service) && c.Cause.Text.MatchString(cause.Text)
}

func (e edit) apply(repository string) error {
	path := filepath.Join(repository, e.File)
	content, err := os.ReadFile(path)
	if e.Find == "" {
		return os.WriteFile(path, append(content, e.Put...), 0o644)
	}
	if n := strings.Count(string(content), e.Find); n != 1 {
		return errors.Join(err, fmt.Errorf("%s has %q %d times", e.File, e.Find, n))
	}
	return os.WriteFile(path, []byte(strings.Replace(string(content), e.Find, e.Put, 1)), 0o644)
}

// plant leaves the base at the repository's HEAD, and the change in its work tree.
// The tag "fetched" is the repository as the script left it, without the files in source.
func (c change) plant(source, repository string) (err error) {
	run := func(args ...string) {
		if err != nil || len(args) == 0 {
			return
		}
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = repository, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, failure := cmd.CombinedOutput(); failure != nil {
			err = fmt.Errorf("%s: %w: %s", cmd, failure, out)
		}
	}
	commit := func(message string) {
		run("git", "add", "-A")
		run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", message)
	}
	apply := func(edits []edit) {
		for _, e := range edits {
			err = errors.Join(err, e.apply(repository))
		}
	}
	if _, missing := os.Stat(filepath.Join(repository, ".git")); missing != nil {
		run("git", "init", "-q")
		commit("Add the application")
		run("git", "tag", "fetched")
	}
	run("git", "reset", "-q", "--hard", "fetched")
	run("git", "clean", "-qfdx")
	run("cp", "-r", source+"/.", ".")
	run("rm", changesFile)
	apply(c.Both)
	commit("Add the scenario")
	apply(c.Edits)
	run(c.Run...)
	return err
}
