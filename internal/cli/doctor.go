package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfcage/perfcage/internal/profiles/sampler"
	"github.com/perfcage/perfcage/internal/store"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/system/cgroup"
	"github.com/perfcage/perfcage/internal/system/proc"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// exitNoCap is the exit code of an invalid run, which is what any capped run here would be.
const exitNoCap = 3

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor [FILE]",
		Short: "Say what this host lacks for caps, views, relays and profiles, and how to mend it",
		Long: "Makes a cage as a run would, and has one small process throttled and another OOM-killed in it.\n" +
			"Exits 0 when a cap can be enforced here, and otherwise 3, with the cause and the fix.\n" +
			"If FILE is a scenario with containers, they too must be able to be capped.",
		Example: "  perfcage doctor\n  perfcage doctor --json\n  perfcage doctor perfcage.yaml",
		Args:    needs(0, 1),
		RunE: func(cmd *cobra.Command, files []string) error {
			options, errOptions := study.OptionsFromEnv()
			containers, err := hasContainers(files)
			if err := errors.Join(errOptions, err); err != nil {
				return err
			}
			d := diagnose(cmd.Context(), proc.Host(), cgroup.Limits{CPU: cmp.Or(options.CPU, 4), Memory: cmp.Or(options.Memory, 8<<30)})
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			for _, a := range sampler.Abilities() {
				check := hostCheck{Name: a.Runtimes, OK: a.Lacks == nil, Detail: "can be profiled"}
				if a.Lacks != nil {
					check.Detail = "cannot be profiled: " + a.Lacks.Error()
				}
				d.Profiles = append(d.Profiles, check)
			}
			d.Disk = diagnoseDisk(cmd.Context())
			d.Containers = diagnoseEngine(cmd.Context())
			if containers && !d.Containers.CanCap {
				d.CanCap, d.Fix = false, cmp.Or(d.Containers.fix, d.Fix)
			}
			d.Sides = diagnoseSides()
			d.Relays = diagnoseRelays()
			if options.Uncapped {
				d.Notes = append(d.Notes, "PERF_UNCAPPED is set, so runs will not use a cap.")
			}
			if asJSON {
				err = store.EncodeJSON(cmd.OutOrStdout(), d)
			} else {
				d.print(cmd.OutOrStdout())
			}
			if err == nil && !d.CanCap {
				return exit(exitNoCap)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document")
	return cmd
}

// diagnosis is what doctor found.
type diagnosis struct {
	CanCap bool        `json:"can_cap"`
	Cgroup string      `json:"cgroup"` // v1, v2 or none
	Path   string      `json:"path,omitempty"`
	OS     string      `json:"os"`
	CPUs   int         `json:"cpus"`
	Checks []hostCheck `json:"checks"`
	// Profiles has a check for each group of runtimes. They do not bear on the exit code.
	Profiles []hostCheck `json:"profiles"`
	// Disk and Relays do not bear on it either, nor Containers unless a scenario has some.
	Disk       hostCheck   `json:"disk"`
	Relays     hostCheck   `json:"relays"`
	Containers engineCheck `json:"containers"`
	// Sides is about comparisons, and does not either.
	Sides []hostCheck `json:"sides"`
	Notes []string    `json:"notes"`
	Fix   string      `json:"fix,omitempty"`
}

type hostCheck struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func (d *diagnosis) check(name, success string, err error) {
	if unavailable, ok := errors.AsType[*cgroup.UnavailableError](err); ok {
		err, d.Fix = unavailable.Cause, unavailable.Fix
	}
	result := hostCheck{Name: name, OK: err == nil, Detail: success}
	if err != nil {
		d.CanCap, result.Detail = false, err.Error()
	}
	d.Checks = append(d.Checks, result)
}

// diagnose trusts nothing that it has not seen happen: a cgroup can take a cap and not enforce it.
func diagnose(ctx context.Context, host proc.Runtime, limits cgroup.Limits) diagnosis {
	d := diagnosis{CanCap: true, Cgroup: "none", OS: runtime.GOOS + "/" + runtime.GOARCH, CPUs: runtime.NumCPU(), Notes: []string{}}
	cage, err := host.Open(ctx, limits)
	if err != nil {
		d.check("cgroup", "", err)
		return d
	}
	info := cage.Info()
	d.Cgroup, d.Path, d.Notes = info.Version, filepath.Dir(info.Path), append(d.Notes, info.Notes...)
	d.check("cgroup", fmt.Sprintf("%s, beneath %s", d.Cgroup, d.Path), nil)

	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	d.check("cpu", "a spinner was throttled, and paused", tryThrottle(ctx, cage))
	d.check("memory", "a process that outgrew its cap was OOM-killed", tryOOM(ctx, cage))
	d.check("read-back", fmt.Sprintf("a cap of %s and %s stayed as it was set", units.Percent(info.Applied.CPU), units.Size(info.Applied.Memory)), cage.Verify())
	if usage, err := cage.Usage(); err == nil && usage.CPUPressure == 0 {
		d.Notes = append(d.Notes, "The kernel gives no pressure (PSI) figures, so reports will have none.")
	}
	d.check("clean-up", "the processes, the cgroup and the scratch folder were removed", cage.Close())
	return d
}

func startProbe(cage proc.Cage, name, script string, limits cgroup.Limits) (proc.Process, error) {
	return cage.Start(proc.Spec{Name: name, Command: []string{"sh", "-c", script}, Dir: cage.Scratch(), Env: []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}, Limits: limits})
}

func tryThrottle(ctx context.Context, cage proc.Cage) error {
	spinner, err := startProbe(cage, "spinner", "while :; do :; done", cgroup.Limits{CPU: 0.1, Period: 20 * time.Millisecond})
	if err != nil {
		return err
	}
	defer spinner.Stop(ctx, syscall.SIGKILL, 0)
	for {
		if usage, err := cage.Usage(); err != nil {
			return err
		} else if usage.Processes["spinner"].ThrottledPeriods > 1 {
			return spinner.Pause(true)
		}
		select {
		case <-spinner.Done():
			return fmt.Errorf("the spinner %s", spinner.Exit())
		case <-ctx.Done():
			return errors.New("a spinner under a 10% quota was never throttled")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func tryOOM(ctx context.Context, cage proc.Cage) error {
	// The string doubles up to 32 MiB and no further, in case nothing stops it.
	const grow = `s=x i=0; while [ $i -lt 25 ]; do s=$s$s i=$((i+1)); done`
	hog, err := startProbe(cage, "hog", grow, cgroup.Limits{Memory: 8 << 20})
	if err != nil {
		return err
	}
	select {
	case <-hog.Done():
	case <-ctx.Done():
		return errors.New("a process that asked for 32 MiB under an 8 MiB cap was not killed in time")
	}
	if !hog.Exit().OOM {
		return fmt.Errorf("a process that asked for 32 MiB under an 8 MiB cap was not OOM-killed: it %s", hog.Exit())
	}
	return nil
}

func (d *diagnosis) print(w io.Writer) {
	style := text.StyleFor(w)
	rows := [][]string{{"", "host", fmt.Sprintf("%s, %d CPUs", d.OS, d.CPUs)}}
	checks := append(slices.Clone(d.Checks), d.Disk, d.Relays)
	for _, p := range d.Profiles {
		checks = append(checks, hostCheck{"profiles", p.OK, p.Name + " " + p.Detail})
	}
	checks = append(checks, hostCheck{"containers", d.Containers.CanCap, d.Containers.Detail})
	for _, check := range append(checks, d.Sides...) {
		mark := style.Bad("no")
		if check.OK {
			mark = style.Good("ok")
		}
		rows = append(rows, []string{mark, check.Name, text.Safe(check.Detail)})
	}
	fmt.Fprintln(w, text.Table("", "", rows))
	for _, note := range d.Notes {
		fmt.Fprintln(w, style.Warn("Note:"), text.Safe(note))
	}
	if d.CanCap {
		fmt.Fprintln(w, style.Good("A cap can be enforced here."))
		return
	}
	fmt.Fprintln(w, style.Bad("A cap cannot be enforced here."))
	if d.Fix != "" {
		fmt.Fprintf(w, "To fix it, %s.\n", d.Fix)
	}
	fmt.Fprintln(w, "Set PERF_UNCAPPED=1 to run without a cap.")
}
