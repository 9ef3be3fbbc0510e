package artifacts

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/perfcage/perfcage/internal/store"
)

// Writer fills a run directory. It buffers nothing, so a killed run keeps all that it was given.
// Each method may run beside the others, but not beside itself.
type Writer struct {
	samples, readings *os.File
	rows              []byte
	dir               string
	parts             [Pause]*os.File // each made at its first row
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
	w := &Writer{dir: dir}
	w.samples, err = os.Create(filepath.Join(dir, SamplesFile))
	if err != nil {
		return nil, err
	}
	w.readings, err = os.Create(filepath.Join(dir, ReadingsFile))
	if err != nil {
		return nil, errors.Join(err, w.samples.Close())
	}
	_, err = w.samples.WriteString(samplesHeader)
	if err == nil {
		err = run.Save()
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Save replaces run.json in one step, so that a reader never sees half of it.
func (r *Run) Save() error { return store.WriteJSON(filepath.Join(r.Dir, RunFile), r) }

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

// Close closes the files.
func (w *Writer) Close() error {
	err := errors.Join(w.samples.Close(), w.readings.Close())
	for _, file := range w.parts {
		if file != nil {
			err = errors.Join(err, file.Close())
		}
	}
	return err
}
