package judge

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

var partOfWait = map[slo.Wait]artifacts.Part{"": artifacts.Step, slo.FirstMessage: artifacts.FirstMessage, slo.Gap: artifacts.Gap}

func (r *Run) readParts(ctx context.Context) error {
	r.Parts = map[artifacts.Part]Samples{}
	for part := artifacts.Step; part < artifacts.Pause; part++ {
		found := 0
		if samples, err := readSamples(ctx, r.Stored, part); err == nil {
			r.Parts[part], found = samples, samples.All.Len()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if stored := r.Stored.PartCounts[part.File()]; r.Stored.State == artifacts.Complete && found != stored {
			r.partsCut = cutOff(part.File(), "it has %s rows, but the run stored %s", units.Count(found), units.Count(stored))
		}
	}
	return nil
}

// ofPart is the run as if the samples of a part were its operations, and their steps its requests.
func (r *Run) ofPart(part artifacts.Part) *Run {
	c := *r
	c.Samples, c.Parts = r.Parts[part], nil
	if c.All == nil {
		c.Samples = c.with(nil)
	}
	c.judged = c.All.Where(func(op Operation) bool { return !r.SetApart(op.Due(), op.Done()) })
	return &c
}

// About restates an objective on steps or messages as one on the operations of another run. It leaves any other alone.
func (r *Run) About(o slo.Objective) (*Run, slo.Objective) {
	if !o.OfParts() {
		return r, o
	}
	about := r.ofPart(partOfWait[o.Wait])
	if o.Scope == slo.Step {
		o.Scope = slo.Op
	}
	o.Wait = ""
	return about, o
}

func (r *Run) judgeParts(o Objective) Result {
	about, restated := r.About(o.Objective)
	switch absent := o.Scope != slo.Run && !slices.Contains(about.Names, o.Name); {
	case r.partsCut != "":
		return noData(o.Objective, r.Multiplier, "%s", r.partsCut)
	case o.Wait == "" && absent:
		return noData(o.Objective, r.Multiplier, "no operation reached a step named %q; %s", o.Name, existing("steps", about.Names))
	case o.Wait == slo.Gap && (absent || about.All.Len() == 0):
		return noData(o.Objective, r.Multiplier, "no such stream had a second message")
	case absent || about.All.Len() == 0:
		return noData(o.Objective, r.Multiplier, "no such stream was opened; %s", existing("streams", about.Names))
	}
	result := about.judge(Objective{Objective: restated})
	r.Warnings = about.Warnings
	return result
}

// onlyFailedIn reports whether each error that the implied objective covers belongs to a step with a limit of its own.
// A step that fails is its operation's last, so counting them is enough.
func (r *Run) onlyFailedIn(implied Objective) bool {
	if len(implied.exceptSteps) == 0 || r.partsCut != "" {
		return false
	}
	steps, allowed := r.ofPart(artifacts.Step), 0
	for i := range steps.judged.Len() {
		if s := steps.judged.At(i); s.Outcome() != artifacts.OK && slices.Contains(implied.exceptSteps, steps.Names[s.name()]) {
			allowed++
		}
	}
	ops := r.judged.Where(r.covers(implied))
	return ops.Len()-ops.Count(artifacts.OK) <= allowed
}
