package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Destroy kills every process in and beneath the group at site and removes it. It takes a group
// that is half made, gone, or being destroyed by another program.
func Destroy(site Site) error {
	// Dying takes CPU time, which a small quota would spread over seconds.
	for _, dir := range tree(site.CPU) {
		_ = write(dir, site.pick("cpu.cfs_quota_us", "cpu.max"), site.pick("-1", "max"))
	}
	// It waits for throttled I/O too, as does removing a file that is being written back.
	for _, dir := range tree(site.ioDir()) {
		site.liftRules(dir)
	}
	if site.V2 {
		_ = write(site.Unified, "cgroup.kill", "1") // since Linux 5.14; it also reaches what ran sudo
	}
	if err := site.kill(); err != nil {
		return err
	}
	var errs []error
	if site.isSlice() {
		errs = append(errs, site.stopSlice())
	}
	for _, top := range site.Dirs() {
		errs = append(errs, removeTree(top))
	}
	if site.V2 {
		errs = append(errs, restore(filepath.Dir(site.Unified)))
	}
	return errors.Join(append(errs, site.removeShared())...)
}

func removeTree(top string) error {
	var errs []error
	for _, dir := range slices.Backward(tree(top)) {
		err := whileBusy(func() error {
			signal(members(dir)) // on v1, a process may be in some hierarchies only
			return os.Remove(dir)
		})
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENODEV) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (s Site) pids() []int {
	var pids []int
	for _, dir := range tree(s.Freezer) {
		pids = append(pids, members(dir)...)
	}
	return pids
}

func (s Site) freeze(dir string, frozen bool) error {
	value := s.pick("THAWED", "0")
	if frozen {
		value = s.pick("FROZEN", "1")
	}
	return write(dir, s.pick("freezer.state", "cgroup.freeze"), value)
}

// kill empties the group and leaves it thawed. Freezing keeps forks from outrunning the signals,
// and every level is thawed because on v1 a frozen process does not die.
func (s Site) kill() error {
	emptied := poll(patience, func() bool {
		alive := len(s.pids()) > 0
		if alive {
			_ = s.freeze(s.Freezer, true)
			signal(s.pids())
		}
		for _, dir := range tree(s.Freezer) {
			_ = s.freeze(dir, false)
		}
		return !alive
	})
	if !emptied {
		return fmt.Errorf("processes %v in %s survived SIGKILL for %s", s.pids(), s.Freezer, patience)
	}
	return nil
}

func signal(pids []int) {
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL) // a survivor shows in the next listing
	}
}
