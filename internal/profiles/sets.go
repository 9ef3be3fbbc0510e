package profiles

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
)

// Sets gathers the rounds' profiles by kind and then by process, with replicas under their common name. One that
// cannot be read is left out: judging the round reports it. Each of their operations counts for so much work.
func Sets(work float64, rounds ...*artifacts.Run) map[string]map[string]Set {
	sets := map[string]map[string]Set{}
	for _, run := range rounds {
		read, _ := ReadDir(filepath.Join(run.Dir, artifacts.ProfilesDir))
		counted := map[[2]string]bool{}
		for _, p := range read {
			if run.Planned == 0 {
				continue
			}
			name := p.Process
			for _, process := range run.Scenario.Processes {
				if process.Name == p.Process {
					name = cmp.Or(process.Group, name)
				}
			}
			if sets[p.Kind] == nil {
				sets[p.Kind] = map[string]Set{}
			}
			set := sets[p.Kind][name]
			set.Profiles = append(set.Profiles, p)
			if !counted[[2]string{p.Kind, name}] {
				set.Operations, counted[[2]string{p.Kind, name}] = set.Operations+work*float64(run.Planned), true
			}
			sets[p.Kind][name] = set
		}
	}
	return sets
}

// Ending is the part of a set whose stacks end in a frame, without that frame. An empty one stands for a wait of no known kind.
func (s Set) Ending(frame string) Set {
	part := Set{Operations: s.Operations}
	for _, p := range s.Profiles {
		kept := *p
		kept.Stacks = nil
		for _, stack := range p.Stacks {
			switch last := len(stack.Functions) - 1; {
			case frame == "" && !slices.Contains([]string{Sleep, Lock, Disk, Network, Child}, stack.Functions[last]):
				kept.Stacks = append(kept.Stacks, stack)
			case stack.Functions[last] == frame:
				stack.Functions = stack.Functions[:max(1, last)]
				stack.sites = stack.sites[:min(len(stack.sites), len(stack.Functions))]
				kept.Stacks = append(kept.Stacks, stack)
			}
		}
		part.Profiles = append(part.Profiles, &kept)
	}
	return part
}
