package analyze

import (
	"math"

	"github.com/perfcage/perfcage/internal/profiles"
)

const (
	topFunctions = 10
	flameFrames  = 1500
)

func summariseProfiles(read []*profiles.Profile) (summaries []Profile) {
	for _, p := range read {
		summary := Profile{Process: p.Process, Kind: p.Kind, Unit: p.Unit, Total: p.Total, Notes: p.Notes}
		for _, f := range p.Top(topFunctions) {
			f.Place = p.Place(f.Name)
			summary.Top = append(summary.Top, f)
		}
		if p.Kind == profiles.CPU {
			summary.Flame = new(publicFrame(p.Flame(flameFrames)))
		}
		summaries = append(summaries, summary)
	}
	return summaries
}

func publicFrame(f *profiles.Frame) Frame {
	frame := Frame{Name: f.Name, Value: int64(math.Round(f.Value)), Base: int64(math.Round(f.Base))}
	for _, child := range f.Children {
		frame.Children = append(frame.Children, publicFrame(child))
	}
	return frame
}
