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
	Bisect   Question = "bisect"
	Trend    Question = "trend"
)

// Study is the content of study.json. It holds no result: that is derived from its runs.
type Study struct {
	Dir     string  `json:"-"`
	Secrets Secrets `json:"-"` // as for a [Run]

	Format   int       `json:"format"`
	Question Question  `json:"question"`
	Name     string    `json:"name"`
	State    State     `json:"state"`
	Started  time.Time `json:"started"`
	Used     time.Time `json:"used,omitzero"` // when it was last worked on
	Repeat   string    `json:"repeat,omitempty"`
	Strict   bool      `json:"strict,omitempty"`

	Metric    string  `json:"metric,omitempty"` // of a comparison
	Tolerance float64 `json:"tolerance,omitempty"`
	// Gates replace Metric; with neither, the default family gates. FalseAlarms is the chance allowed
	// of calling identical versions a regression. The first release stored neither, and gated p50.
	Gates []string `json:"gates,omitempty"`
	// BaseGates are the base's own, where they differ: the stricter apply. The one word "default" stands for the family.
	BaseGates   []string `json:"base_gates,omitempty"`
	Accepted    []string `json:"accepted,omitempty"` // deliberate costs
	Dropped     []string `json:"dropped,omitempty"`  // the requests of the base's load that head's lacks
	FalseAlarms float64  `json:"false_alarms,omitempty"`
	Design      string   `json:"design,omitempty"`   // how its sides took turns, and why
	Unsoaked    string   `json:"unsoaked,omitempty"` // why it has no soak round, or why the last ended early
	Headroom    float64  `json:"headroom,omitempty"` // of a fit

	Origin Origin `json:"origin,omitzero"`
	// Changed is set for a comparison of two revisions.
	Changed *ChangedFiles `json:"changed_files,omitempty"`

	// A bisection or a trend has no runs of its own, but a comparison for each pair of its commits that it has measured.
	Commits []Commit `json:"commits,omitempty"` // oldest first
	Pairs   []Pair   `json:"pairs,omitempty"`   // the first is of the oldest and the newest
	Sought  string   `json:"sought,omitempty"`  // the gate that a bisection follows, once it is chosen
	Key     string   `json:"key,omitempty"`     // the same for a command that may go on with it
	// OutOfTime says that its budget ended first. The same command goes on from there.
	OutOfTime bool `json:"out_of_time,omitempty"`

	Runs     []StudyRun `json:"runs"`
	Problems []string   `json:"problems,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
}

// ChangedFiles are those that differ between a base and a head. The lists have the ones that each side's build or
// processes read, by their paths from the top of the repository.
type ChangedFiles struct {
	Count      int      `json:"count"`
	ReadByBase []string `json:"read_by_base"`
	ReadByHead []string `json:"read_by_head"`
	// Lines has, for head's changed source files, the first and last line of each range that changed, and of the
	// heading of each block around one. So a function holds changed lines if it begins in a range. A large change is cut short.
	Lines map[string][][2]int `json:"lines,omitempty"`
	Root  string              `json:"root,omitempty"` // the top of the repository, as head saw it
}

// Commit is one of a study's.
type Commit struct {
	Hash    string `json:"commit"`
	Subject string `json:"subject"`
	Tag     string `json:"tag,omitempty"`
	// Parents are given for a merge only.
	Parents []string `json:"parents,omitempty"`
	Skipped int      `json:"skipped,omitempty"` // commits between it and the one before, which a sample leaves out
	Broken  string   `json:"broken,omitempty"`  // why it cannot be measured
}

// Pair is a comparison of two commits, by their places in Commits.
type Pair struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Dir  string `json:"dir"` // from the study's directory
}

// Role is the part that a run plays in its study.
type Role string

// The roles. The n-th Base and the n-th Head make a round.
const (
	Pilot          Role = "pilot"     // run to choose how to go on; only a death in it counts
	SetAside       Role = "set-aside" // run in a way that perfcage found unfit, and may have caused to fail
	Base           Role = "base"
	Head           Role = "head"
	CountedBase    Role = "counted-base" // a counting round, which is untimed
	CountedHead    Role = "counted-head"
	SoakedBase     Role = "soaked-base" // a soak round, which is untimed too
	SoakedHead     Role = "soaked-head"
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
func (s *Study) Save() error {
	s.Used = time.Now()
	return (&store.Dir{Path: s.Dir, Secrets: s.Secrets}).WriteJSON(StudyFile, s)
}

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
	for _, p := range s.Pairs {
		if !filepath.IsLocal(p.Dir) || p.From < 0 || p.To <= p.From || p.To >= len(s.Commits) {
			return nil, fmt.Errorf("%s names a comparison outside its directory or its commits: %s", filepath.Join(s.Dir, StudyFile), p.Dir)
		}
	}
	return s, nil
}
