package engine

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/capture/journal"
)

// A Soak is a live system that is given its load in stages, and has its memory read after each. The caller chooses how
// many there are, and how large.
type Soak struct {
	Stages []artifacts.Stage

	live *Live
	file io.WriteCloser
	end  func()
	// sampled says that each operation is stored. There may be millions, and only a profile has a use for them.
	sampled bool
}

// Soak opens the measured window, and takes the first reading. Unless there is an error, the caller closes it.
func (l *Live) Soak(sampled bool) (*Soak, error) {
	file, err := l.out.Create(artifacts.StagesFile)
	if err != nil {
		return nil, journal.StorageError(err)
	}
	s := &Soak{live: l, file: file, end: l.Open(), sampled: sampled}
	if err := s.read(artifacts.Stage{}); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Send plays a stage of so many operations.
func (s *Soak) Send(operations int) (err error) {
	l, stage := s.live, s.Stages[len(s.Stages)-1]
	plan := l.system.Plan.Load.Plan
	if plan.Count = operations; plan.Rate > 0 {
		// The last operation has its gap too, or short stages would exceed the rate.
		plan.Count, plan.Duration = 0, time.Duration(float64(operations)/plan.Rate*float64(time.Second))
	}
	if stage.Operations += operations; s.sampled {
		err = l.drive(plan, nil)
	} else {
		err = l.run(plan, l.system.Taps.WarmupTraces, func(samples []artifacts.Sample) {
			for i := range samples {
				if samples[i].Outcome != artifacts.OK {
					stage.Failed++
				}
			}
		})
	}
	if err != nil {
		return err
	}
	return s.read(stage)
}

func (s *Soak) read(stage artifacts.Stage) error {
	system := s.live.system
	usage, err := system.Cage.Usage()
	if err != nil {
		return fmt.Errorf("the cage's counters cannot be read: %w", err)
	}
	stage.At, stage.Memory, stage.Processes = system.Now(), usage.Memory, map[string]int64{}
	for name, used := range usage.Processes {
		stage.Processes[name] = used.Memory
	}
	s.Stages = append(s.Stages, stage)
	return journal.StorageError(json.NewEncoder(s.file).Encode(stage))
}

// Close ends the measured window.
func (s *Soak) Close() {
	s.end()
	s.live.system.Stored(s.file.Close())
}
