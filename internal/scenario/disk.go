package scenario

import (
	"os"
	"slices"

	"github.com/perfcage/perfcage/artifacts"
)

// DiskCaps says whether the cage will have a disk cap, and whether any process will have one of its own.
func (p *Plan) DiskCaps() (shared, own bool) {
	if p.Uncapped {
		return false, false
	}
	has := func(l Limits) bool { return l.Disk != artifacts.Disk{} }
	return has(p.Limits), slices.ContainsFunc(p.Members(), func(m *Member) bool { return has(m.Limits) })
}

// DiskFolders is the working folders of the programs under a disk cap, but for those in a scratch folder.
// One that a step has yet to make is taken to be on the disk of the scenario's.
func (p *Plan) DiskFolders() (folders []string) {
	shared, _ := p.DiskCaps()
	for _, m := range p.Members() {
		capped := !m.Uncapped && (shared || m.Limits.Disk != artifacts.Disk{})
		if !capped || m.Container != nil || slices.ContainsFunc(m.Command.Dir, func(p part) bool { return p.kind != literal }) {
			continue
		}
		folder := p.Path(m.Command.Dir.In(&Places{}))
		if _, err := os.Stat(folder); err != nil {
			folder = p.Dir
		}
		folders = append(folders, folder)
	}
	return folders
}
