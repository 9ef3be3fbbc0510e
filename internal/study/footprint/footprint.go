// Package footprint finds the files that commands name, and tells when they have changed.
package footprint

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"debug/macho"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/system/proc"
)

const (
	mostInFolder  = 5000
	longestScript = 64 << 10
	// Past this many bytes, files go by their size and time.
	mostRead = 1 << 30
)

// Files lists the existing files that some of a plan's commands name: as the program, in an argument or a variable,
// by their folder, or as a program that a script of theirs starts. buildDir stands for ${build.dir}.
func Files(plan *scenario.Plan, commands []*scenario.Command, buildDir string) []string {
	// No process has a folder yet, so those references must lead nowhere.
	places, found := &scenario.Places{Scratch: os.DevNull, BuildDir: buildDir}, map[string]bool{}
	for _, c := range commands {
		f := finder{found: found, home: plan.Dir, dir: plan.Path(c.Dir.In(places)), env: proc.Variables(os.Environ())}
		for name, value := range c.Env {
			f.env[name] = value.In(places)
		}
		for name := range c.Env {
			if name != "PATH" {
				f.text(f.env[name], false)
			}
		}
		for _, word := range c.Words {
			f.text(word.In(places), false)
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// finder reads one command.
type finder struct {
	found     map[string]bool
	home, dir string // the scenario's folder, and the command's
	env       map[string]string
}

// text takes s as a path, and as a shell's words. A script names logs and data too, so there only programs count.
func (f finder) text(s string, inScript bool) {
	f.env["PWD"] = f.dir
	expanded := os.Expand(s, func(name string) string { return f.env[name] })
	words := strings.FieldsFunc(expanded, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'`=:;,&|()<>", r) })
	for _, word := range append(words, s) {
		if rest, ok := strings.CutPrefix(word, "~/"); ok {
			word = filepath.Join(f.env["HOME"], rest)
		}
		if word == "" {
			continue
		}
		f.path(f.absolute(word), inScript)
		if strings.Contains(word, "/") {
			continue
		}
		for _, folder := range filepath.SplitList(f.env["PATH"]) {
			if program, err := exec.LookPath(f.absolute(filepath.Join(folder, word))); err == nil {
				f.path(program, true)
				break
			}
		}
	}
}

func (f finder) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.dir, path)
}

func (f finder) path(path string, programOnly bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil || f.found[path]:
	case info.IsDir() && !programOnly:
		f.folder(path)
	case info.Mode().IsRegular() && (!programOnly || info.Mode()&0o111 != 0):
		f.found[path] = true
		if info.Mode()&0o111 == 0 && filepath.Ext(path) != ".sh" || info.Size() > longestScript {
			return
		}
		if script, _ := os.ReadFile(path); !bytes.Contains(script, []byte{0}) {
			f.text(string(script), true)
		}
	}
}

// folder passes over those that hold much besides a build's output.
func (f finder) folder(dir string) {
	for _, busy := range []string{f.home, f.dir, os.TempDir(), "/tmp", f.env["HOME"]} {
		if Within(dir, busy) {
			return
		}
	}
	if slices.ContainsFunc([]string{"/proc", "/sys", "/dev", "/run", "/var/log"}, func(live string) bool { return Within(live, dir) }) {
		return
	}
	seen := 0
	_ = filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			f.found[path] = true
		}
		seen++
		if seen == mostInFolder {
			return fs.SkipAll
		}
		return nil
	})
}

// Compiled reports whether a file is a program in machine code.
func Compiled(path string) bool {
	if f, err := elf.Open(path); err == nil {
		return f.Close() == nil
	}
	f, err := macho.Open(path)
	return err == nil && f.Close() == nil
}

// Within reports whether path is dir or lies beneath it.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Print is the content of some files at one moment, by path.
type Print map[string]string

// Take reads the files, through any links.
func Take(files []string) Print {
	p, left := Print{}, int64(mostRead)
	for _, path := range files {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		p[path] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		if info.Size() > left {
			continue
		}
		left -= info.Size()
		if f, err := os.Open(path); err == nil {
			sum := sha256.New()
			_, _ = io.Copy(sum, f)
			_ = f.Close()
			p[path] = fmt.Sprintf("%x", sum.Sum(nil))
		}
	}
	return p
}

// Changed lists the files that are no longer as they were.
func (p Print) Changed() []string {
	files := slices.Sorted(maps.Keys(p))
	now := Take(files)
	return slices.DeleteFunc(files, func(path string) bool { return now[path] == p[path] })
}
