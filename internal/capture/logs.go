package capture

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
	"github.com/perfcage/perfcage/internal/capture/logfile"
)

// logs stores the output of processes and steps.
type logs struct {
	round Round
	mu    sync.Mutex
	files map[string]*logfile.File
}

func (l *logs) Start(round Round, taps *Taps) error {
	l.round, l.files, taps.Log = round, map[string]*logfile.File{}, l.file
	return nil
}

func (l *logs) file(name string) (*logfile.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files[name] == nil {
		dir := l.round.Path(artifacts.LogsDir)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, journal.StorageError(err)
		}
		log, err := logfile.Create(filepath.Join(dir, name+".log"), &l.round.Secrets)
		if err != nil {
			return nil, journal.StorageError(err)
		}
		l.files[name] = log
	}
	return l.files[name], nil
}

func (*logs) Mark(context.Context, Moment) {}

func (l *logs) Stop() (err error) {
	for _, log := range l.files {
		err = errors.Join(err, log.Close())
	}
	return err
}
