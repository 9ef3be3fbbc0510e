package kube

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/perfcage/perfcage/internal/scenario"
	"github.com/perfcage/perfcage/internal/text/textfile"
)

const filesDir = "files"

var variable = regexp.MustCompile(`\$\{\s*env\.(\w+)`)

// A bundle is what a pod needs. Each file keeps its whole path, beneath the pod's folder, so that ../ still finds it.
type bundle struct {
	scenario  string // its path in the pod
	text      string
	files     []string
	variables map[string]string
}

func inPod(path string) string { return filepath.Join(workDir, filesDir, path) }

func newBundle(file string, plan *scenario.Plan) (*bundle, error) {
	content, _, err := textfile.Read(file, 1<<20)
	if err != nil {
		return nil, err
	}
	b := &bundle{
		scenario:  inPod(filepath.Join(plan.Dir, filepath.Base(file))),
		text:      string(content),
		files:     plan.Imports(),
		variables: map[string]string{},
	}
	for _, match := range variable.FindAllStringSubmatch(b.text, -1) {
		if value, set := os.LookupEnv(match[1]); set {
			b.variables[match[1]] = value
		}
	}
	for _, name := range plan.LoadFiles() {
		path := plan.Path(name)
		if _, absent := os.Stat(path); absent != nil {
			continue // a .proto file's name within an import path
		}
		b.files = append(b.files, path)
		if !filepath.IsAbs(name) {
			continue
		}
		whole := regexp.MustCompile(`(^|[\s"'\[,:])` + regexp.QuoteMeta(name) + `($|[\s"'\]},])`)
		if !whole.MatchString(b.text) {
			return nil, fmt.Errorf("a pod cannot be given %s at that path; write the path in the scenario itself", name)
		}
		b.text = whole.ReplaceAllString(b.text, "${1}"+strings.ReplaceAll(inPod(name), "$", "$$")+"${2}")
	}
	return b, nil
}

// write streams the bundle, so that a data file of any size takes no memory.
func (b *bundle) write(w io.Writer) error {
	out := tar.NewWriter(w)
	err := addEntry(out, strings.TrimPrefix(b.scenario, inPod("")+"/"), int64(len(b.text)), strings.NewReader(b.text))
	for _, path := range b.files {
		err = cmp.Or(err, addTree(out, path, strings.TrimPrefix(path, "/"), ".proto"))
	}
	return cmp.Or(err, out.Close())
}

// addTree adds a file, or those in a folder whose names end so.
func addTree(out *tar.Writer, root, name, ending string) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path != root && !strings.HasSuffix(path, ending) {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = f.Close() }()
		info, err := f.Stat()
		if err != nil {
			return err
		}
		return addEntry(out, filepath.Join(name, strings.TrimPrefix(path, root)), info.Size(), f)
	})
}

func addEntry(out *tar.Writer, name string, size int64, content io.Reader) error {
	if err := out.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644}); err != nil {
		return err
	}
	_, err := io.CopyN(out, content, size)
	return err
}

// unpack writes an archive's files beneath dir, and nowhere else.
func unpack(r io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	in := tar.NewReader(r)
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := root.MkdirAll(filepath.Dir(header.Name), 0o777); err != nil {
			return err
		}
		f, err := root.Create(header.Name)
		if err != nil {
			return err
		}
		_, err = io.Copy(f, in)
		if err := errors.Join(err, f.Close()); err != nil {
			return err
		}
	}
}
