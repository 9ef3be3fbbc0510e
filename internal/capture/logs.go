package capture

import (
	"context"
	"errors"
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
	l.round = round
	l.files = map[string]*logfile.File{}
	taps.Log = l.file
	return nil
}

func (l *logs) file(name string) (*logfile.File, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files[name] == nil {
		file, err := l.round.Out.Create(filepath.Join(artifacts.LogsDir, name+".log"))
		if err != nil {
			return nil, journal.StorageError(err)
		}
		l.files[name] = logfile.New(file, l.round.Secrets)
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
