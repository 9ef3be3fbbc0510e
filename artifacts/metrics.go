package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/perfcage/perfcage/internal/text/input"
)

// Series is one series of a process's own metrics, named as PromQL names it: a histogram is its _bucket, _sum
// and _count. One that states no type is stored both as a counter and as a gauge.
type Series struct {
	Process string      `json:"process"`
	Name    string      `json:"name"`
	Labels  [][2]string `json:"labels,omitempty"` // names and values, in the order of the names
	Counter bool        `json:"counter,omitempty"`
}

// Scrapes is one line of metrics.jsonl: what has changed in one or more scrapes of all processes.
//
// The file holds two sequences of lines: one for the series that the scenario's SLOs and gates name, and one for
// all others. Each numbers its series from 0 as they come. Its first line is the scrape before the load and its
// last the one after, and a line in between stands for more scrapes as the sequence grows long.
type Scrapes struct {
	At    time.Duration `json:"at_ns"` // of the last
	Count int           `json:"scrapes"`
	Named bool          `json:"named,omitempty"`

	Series []Series `json:"series,omitempty"` // that are new
	// Rises has the number of each counter that rose, and by how much at least.
	Rises [][2]float64 `json:"rises,omitempty"`
	// Levels has the number of each gauge that is not as in the line before, or at first zero, then its mean and its
	// highest reading. One that was not read counts as zero.
	Levels [][3]float64 `json:"levels,omitempty"`
	// Fell has the counters that went down. Gone has the series that begin to be absent from some scrape of each
	// line, or to be no number, and Back those that cease to.
	Fell []int `json:"fell,omitempty"`
	Gone []int `json:"gone,omitempty"`
	Back []int `json:"back,omitempty"`

	Lapses []Lapse `json:"lapses,omitempty"`
}

// Lapse is what went wrong with the scrapes of one process, within a line.
type Lapse struct {
	Process string `json:"process"`
	Error   string `json:"error,omitempty"`  // of a scrape that failed
	Unread  bool   `json:"unread,omitempty"` // the line's last did
	// Restarted says that it may have begun to count afresh: its process_start_time_seconds changed, or it has none
	// to show otherwise after a scrape that failed.
	Restarted bool `json:"restarted,omitempty"`
}

// Metrics visits the lines of metrics.jsonl, in a run that scraped a process. A file that lacks some is an error.
func (r *Run) Metrics(visit func(*Scrapes) error) error {
	file, err := input.Open(filepath.Join(r.Dir, MetricsFile))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for lines, n := json.NewDecoder(file), 0; ; n++ {
		var line Scrapes
		err := lines.Decode(&line)
		if err == nil {
			err = visit(&line)
		}
		switch ended := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); {
		case ended && r.State == Complete && n != r.MetricsLines:
			return fmt.Errorf("it has %d lines, but the run stored %d", n, r.MetricsLines)
		case ended:
			return nil
		case err != nil:
			return fmt.Errorf("line %d: %w", n+1, err)
		}
	}
}
