package artifacts

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/perfcage/perfcage/internal/store"
)

// StudyFile marks the directory of a study: many ordinary runs, made to answer one question.
const StudyFile = "study.json"

// Question is what a study set out to answer.
type Question string

// The questions.
const (
	Compare  Question = "compare"
	Capacity Question = "capacity"
	Fit      Question = "fit"
)

// Study is the content of study.json. It holds no result: that is derived from its runs.
type Study struct {
	Dir string `json:"-"`

	Format   int       `json:"format"`
	Question Question  `json:"question"`
	Name     string    `json:"name"`
	State    State     `json:"state"`
	Started  time.Time `json:"started"`
	Repeat   string    `json:"repeat,omitempty"`
	Strict   bool      `json:"strict,omitempty"`

	Metric    string  `json:"metric,omitempty"` // of a comparison
	Tolerance float64 `json:"tolerance,omitempty"`
	// Gates replace Metric; with neither, the default family gates. FalseAlarms is the chance allowed
	// of calling identical versions a regression. The first release stored neither, and gated p50.
	Gates       []string `json:"gates,omitempty"`
	FalseAlarms float64  `json:"false_alarms,omitempty"`
	Design      string   `json:"design,omitempty"`   // how its sides took turns, and why
	Headroom    float64  `json:"headroom,omitempty"` // of a fit

	Runs     []StudyRun `json:"runs"`
	Problems []string   `json:"problems,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

// Role is the part that a run plays in its study.
type Role string

// The roles. The n-th Base and the n-th Head make a round.
const (
	Pilot          Role = "pilot" // run to choose how to go on
	Base           Role = "base"
	Head           Role = "head"
	ProfiledBase   Role = "profiled-base" // run after a regression, to explain it
	ProfiledHead   Role = "profiled-head"
	RateProbe      Role = "rate"
	CPUProbe       Role = "cpu"
	MemoryProbe    Role = "memory"
	Recommendation Role = "recommendation"
)

// StudyRun is one run of a study.
type StudyRun struct {
	Role Role   `json:"role"`
	Dir  string `json:"dir"` // from the study's directory
}

// Save replaces study.json in one step.
func (s *Study) Save() error { return store.WriteJSON(filepath.Join(s.Dir, StudyFile), s) }

// OpenStudy reads study.json; dir is as for [Open]. The error matches fs.ErrNotExist if dir holds no study.
func OpenStudy(dir string) (*Study, error) {
	s := &Study{Dir: locate(dir, StudyFile)}
	if err := readVersioned(filepath.Join(s.Dir, StudyFile), s, &s.Format); err != nil {
		return nil, err
	}
	for _, run := range s.Runs {
		if !filepath.IsLocal(run.Dir) {
			return nil, fmt.Errorf("%s names a run outside its directory: %s", filepath.Join(s.Dir, StudyFile), run.Dir)
		}
	}
	return s, nil
}
