package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
)

// Secrets is what must not be stored. Len grows whenever they do.
type Secrets interface {
	Text(text string) string
	Len() int
}

// A Dir is the directory of a run or a study. Whatever is stored in it loses the secrets known at the
// time, so that a killed run has none of those, and at the end the secrets that became known later.
type Dir struct {
	Path    string
	Secrets Secrets // nil for none

	mu    sync.Mutex
	known map[string]int // how many secrets there were when each file began
}

func (d *Dir) count() int {
	if d.Secrets == nil {
		return 0
	}
	return d.Secrets.Len()
}

// clean takes whole lines of the named file.
func (d *Dir) clean(name string, lines []byte) []byte {
	if d.count() == 0 {
		return lines
	}
	return redactLines(name, lines, d.Secrets.Text)
}

// WriteJSON replaces a file with one document.
func (d *Dir) WriteJSON(name string, v any) error {
	var document bytes.Buffer
	if err := EncodeJSON(&document, v); err != nil {
		return err
	}
	return Write(filepath.Join(d.Path, name), func(w io.Writer) error {
		_, err := w.Write(d.clean(name, document.Bytes()))
		return err
	})
}

// Redact changes a record in memory as storing it would.
func Redact(record any, secrets Secrets) {
	document, _ := json.Marshal(record) // our own types always encode
	_ = json.Unmarshal((&Dir{Secrets: secrets}).clean(".json", document), record)
}

// A File holds back only an unfinished line, so that no secret is split.
type File struct {
	dir     *Dir
	name    string
	file    *os.File
	partial []byte
}

// Create begins a file of lines.
func (d *Dir) Create(name string) (*File, error) {
	path := filepath.Join(d.Path, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, WriteError{err}
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, WriteError{err}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known == nil {
		d.known = map[string]int{}
	}
	d.known[name] = d.count()
	return &File{dir: d, name: name, file: file}, nil
}

func (f *File) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	lines := p[:end]
	if end > 0 && len(f.partial) > 0 {
		lines, f.partial = append(f.partial, lines...), nil
	}
	f.partial = append(f.partial, p[end:]...)
	return len(p), f.store(lines)
}

func (f *File) store(lines []byte) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := f.file.Write(f.dir.clean(f.name, lines))
	return Failed(err)
}

// Close stores the last line, if it has no end.
func (f *File) Close() error { return errors.Join(f.store(f.partial), Failed(f.file.Close())) }

// Finish comes when every file is closed, and no secret is still to come. A file that cannot be rid of the late ones is removed.
func (d *Dir) Finish() (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, known := range d.known {
		if known == d.count() {
			continue
		}
		if failed := d.cleanAgain(name); failed != nil {
			err = errors.Join(err, failed, os.Remove(filepath.Join(d.Path, name)))
		}
	}
	return err
}

func (d *Dir) cleanAgain(name string) error {
	path := filepath.Join(d.Path, name)
	stored, err := os.Open(path)
	if err != nil {
		return err
	}
	defer stored.Close() //nolint:errcheck // only read
	return Write(path, func(w io.Writer) error {
		in, block := bufio.NewReader(stored), make([]byte, 256<<10)
		for {
			n, err := io.ReadFull(in, block)
			rest, restErr := in.ReadBytes('\n')
			if _, err := w.Write(d.clean(name, append(block[:n:n], rest...))); err != nil {
				return err
			}
			if restErr != nil && !errors.Is(restErr, io.EOF) {
				return restErr
			} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
}
