// Package journal keeps run.json while a round goes on.
package journal

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// Journal is what has happened in one round so far. It is safe for concurrent use.
type Journal struct {
	// Secrets are redacted in everything that the round stores.
	Secrets *redact.Set
	// Abort ends the round, for a cause that the run will name.
	Abort context.CancelCauseFunc

	mu  sync.Mutex
	run *artifacts.Run
}

// New takes charge of run.
func New(run *artifacts.Run, secrets *redact.Set, abort context.CancelCauseFunc) *Journal {
	run.Secrets = secrets
	return &Journal{run: run, Secrets: secrets, Abort: abort}
}

// Epoch is the instant from which the run's times count.
func (j *Journal) Epoch() time.Time { return j.run.Epoch }

// Path is that of a file in the run directory.
func (j *Journal) Path(name string) string { return filepath.Join(j.run.Dir, name) }

// Now is never zero, which in run.json means that a phase was not reached.
func (j *Journal) Now() time.Duration { return max(time.Since(j.run.Epoch), 1) }

// Edit reads or changes the run, and leaves the file for the next Save.
func (j *Journal) Edit(change func(run *artifacts.Run)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(j.run)
}

// Save is Edit for a change that a killed run must keep.
func (j *Journal) Save(change func(run *artifacts.Run)) {
	j.Edit(func(run *artifacts.Run) {
		change(run)
		j.Stored(run.Save())
	})
}

// Stored ends the round if something could not be written.
func (j *Journal) Stored(err error) {
	if err != nil {
		j.Abort(StorageError(err))
	}
}

// StorageError adds the remedy to a failure to write. It is nil if err is.
func StorageError(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return fmt.Errorf("the run could not be stored: %w; raise ulimit -n, or lower concurrency", err)
	}
	return fmt.Errorf("the run could not be stored: %w; free some space, or set PERF_ARTIFACTS to a folder that you can write", err)
}

// LogEnd ends an error about a process with the last lines of its log.
type LogEnd string

func (l LogEnd) Error() string {
	if l == "" {
		return "; it printed nothing"
	}
	return "; the end of its log:\n" + string(l)
}

// Problem records err, if not nil, as a reason to distrust the run.
func (j *Journal) Problem(err error) {
	if err == nil {
		return
	}
	at := j.note(&j.run.Problems, err.Error())
	if log, _ := errors.AsType[LogEnd](err); log != "" {
		brief := strings.TrimSuffix(err.Error(), log.Error())
		j.Edit(func(run *artifacts.Run) { run.Briefs = map[int]string{at: brief} }) // such a problem ends the run
	}
}

// Warn records a doubt that leaves the verdict alone.
func (j *Journal) Warn(format string, args ...any) {
	j.note(&j.run.Warnings, fmt.Sprintf(format, args...))
}

func (j *Journal) note(list *[]string, message string) (at int) {
	j.Edit(func(*artifacts.Run) {
		if !slices.Contains(*list, message) {
			*list = append(*list, message)
		}
		at = slices.Index(*list, message)
	})
	return at
}
