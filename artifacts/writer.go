package artifacts

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"github.com/perfcage/perfcage/internal/store"
)

// Writer fills a run directory. It buffers nothing, so a killed run keeps all that it was given.
// Each method may run beside the others, but not beside itself.
type Writer struct {
	dir               *store.Dir
	samples, readings *store.File
	rows              []byte
	parts             [Pause]*store.File // each made at its first row
}

// Create makes a directory of its own for run, at root/<scenario>/<run id>, and points
// root/<scenario>/latest at it. It sets the run's Dir, ID and Format, and saves it.
func Create(root string, run *Run) (*Writer, error) {
	dir, err := store.NewDir(root, run.Scenario.Name, run.Epoch)
	if err != nil {
		return nil, err
	}
	defer store.MarkLatest(dir) // after a failure too: an older run must not pass for this one
	run.Dir, run.ID, run.Format = dir, filepath.Base(dir), FormatVersion
	w := &Writer{dir: &store.Dir{Path: dir, Secrets: run.Secrets}}
	w.samples, err = w.dir.Create(SamplesFile)
	if err != nil {
		return nil, err
	}
	w.readings, err = w.dir.Create(ReadingsFile)
	if err != nil {
		return nil, errors.Join(err, w.samples.Close())
	}
	_, err = io.WriteString(w.samples, samplesHeader)
	if err == nil {
		err = run.Save()
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Save replaces run.json in one step, so that a reader never sees half of it.
func (r *Run) Save() error {
	return (&store.Dir{Path: r.Dir, Secrets: r.Secrets}).WriteJSON(RunFile, r)
}

// Create begins a further file of lines, such as a log. It must be closed before the writer is.
func (w *Writer) Create(name string) (io.WriteCloser, error) {
	file, err := w.dir.Create(name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// WriteSamples appends to samples.csv. It must not run beside WriteParts.
func (w *Writer) WriteSamples(samples []Sample) error {
	w.rows = w.rows[:0]
	for i := range samples {
		w.rows = appendSample(w.rows, &samples[i])
	}
	_, err := w.samples.Write(w.rows)
	return err
}

// WriteReading appends to cgroup.jsonl.
func (w *Writer) WriteReading(r Reading) error { return json.NewEncoder(w.readings).Encode(r) }

// Close closes the files, and rids them all of the secrets that became known after they were written.
func (w *Writer) Close() error {
	err := errors.Join(w.samples.Close(), w.readings.Close())
	for _, file := range w.parts {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return errors.Join(err, w.dir.Finish())
}
