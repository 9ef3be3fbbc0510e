package artifacts

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"time"
)

// StagesFile is in the directory of a soak round.
const StagesFile = "stages.jsonl"

// Stage is one line of stages.jsonl: the memory that a soak round held after so many operations, with none in flight.
// The first is from before any.
type Stage struct {
	At         time.Duration    `json:"at_ns"`
	Operations int              `json:"operations"`
	Failed     int              `json:"failed,omitempty"` // of those
	Memory     int64            `json:"memory_bytes"`
	Processes  map[string]int64 `json:"processes,omitempty"`
}

// Stages returns those of a soak round, in order. Any other run has none.
func (r *Run) Stages() ([]Stage, error) {
	var stages []Stage
	err := eachLine(filepath.Join(r.Dir, StagesFile), func(_ int, line []byte) error {
		stages = append(stages, Stage{})
		return json.Unmarshal(line, &stages[len(stages)-1])
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return stages, err
}

// LongLived names the processes under the cap that stay up through the load, as a load's own command does not.
// A name that is not empty narrows them to that process, or to its replicas.
func (r *Run) LongLived(name string) (names []string) {
	for _, p := range r.Scenario.Processes {
		job := p.Name == LoadProcess && r.Scenario.Load.Kind != ""
		if !p.Uncapped && !job && (name == "" || name == p.Name || name == p.Group) {
			names = append(names, p.Name)
		}
	}
	return names
}
