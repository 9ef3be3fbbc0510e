// Scorecard plants faults and scores the first cause that perfcage names. Run it through
// scripts/scorecard; docs/benchmarks.md has the method and the figures.
//
//	scorecard incidents [-dir DIR] [-every-base]             public traces with labelled faults
//	scorecard generated [-seed N] [-cases N] [-controls N]   span files of imaginary systems
//	scorecard varied [-alone] [-seed N] [-cases N] [-controls N] [-keep DIR]   random systems of many services
//	scorecard live [-only NAME] [-repeat N]                  real processes, through the engine
//
// It exits 1 if a target is missed: 19 in 21 incidents and 7 in 8 of their controls, 90% of generated
// faults, at most 2% of generated controls with an invention, 85% of varied faults and 19 in 20 of their controls,
// and every live case.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"github.com/perfcage/perfcage/internal/text"
)

var errMissed = errors.New("a target was missed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scorecard:", err)
		os.Exit(2 - count(errors.Is(err, errMissed)))
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return errors.Join(run(ctx, []string{"incidents"}), run(ctx, []string{"generated"}), run(ctx, []string{"varied"}), run(ctx, []string{"live"}))
	}
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	switch args[0] {
	case "incidents":
		dir := flags.String("dir", "../shared/incidents", "the folder of CASES.tsv")
		everyBase := flags.Bool("every-base", false, "take each file without a fault as the base in turn")
		_ = flags.Parse(args[1:]) // it exits on an error
		if _, err := os.Stat(*dir); err != nil {
			fmt.Println("skipped: there are no incidents in", *dir)
			return nil
		}
		return incidents(ctx, *dir, *everyBase)
	case "generated":
		seed := flags.Uint64("seed", 1_000_000, "the first case's seed")
		cases := flags.Int("cases", 280, "planted faults")
		controls := flags.Int("controls", 200, "systems with no fault")
		_ = flags.Parse(args[1:]) // it exits on an error
		return generated(ctx, *seed, *cases, *controls)
	case "varied":
		var v variety
		flags.Uint64Var(&v.seed, "seed", 1, "the first case's seed; even ones are to develop on, and odd ones to report")
		flags.IntVar(&v.cases, "cases", 240, "systems with a fault")
		flags.IntVar(&v.controls, "controls", 100, "systems with none")
		flags.BoolVar(&v.alone, "alone", false, "put the healthy stretch and the faulty one in one file, and give no base")
		flags.StringVar(&v.keep, "keep", "", "a folder in which the last case's files stay")
		_ = flags.Parse(args[1:]) // it exits on an error
		return v.score(ctx)
	case "live":
		only := flags.String("only", "", "run the cases whose name holds this")
		repeat := flags.Int("repeat", 1, "runs of each case")
		verbose := flags.Bool("v", false, "print every run's causes")
		_ = flags.Parse(args[1:]) // it exits on an error
		return live(ctx, *only, *repeat, *verbose)
	case "serve":
		return serve(ctx, flags, args[1:])
	}
	return fmt.Errorf("unknown command %q: want incidents, generated, varied or live", args[0])
}

func generated(ctx context.Context, seed uint64, cases, controls int) error {
	dir, err := os.MkdirTemp("", "scorecard-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	s := scorer{dir, math.MaxInt}
	var missed error
	for _, part := range []struct {
		title string
		n     int
		needs float64
		score func(context.Context, uint64) (outcome, error)
	}{{"first cause right", cases, 0.9, s.fault}, {"nothing invented", controls, 0.98, s.control}} {
		outcomes := make([]outcome, part.n)
		for i := range outcomes {
			outcomes[i], err = part.score(ctx, seed+uint64(i))
			if err != nil {
				return err
			}
		}
		if float64(tabulate(part.title, outcomes)) < part.needs*float64(part.n) {
			missed = errMissed
		}
	}
	return missed
}

// tabulate prints the score of each group and every wrong answer, and returns the number right.
func tabulate(title string, outcomes []outcome) int {
	var groups []string
	right, all := map[string]int{}, map[string]int{}
	for _, o := range outcomes {
		if !slices.Contains(groups, o.group) {
			groups = append(groups, o.group)
		}
		for _, group := range []string{o.group, "in all"} {
			right[group], all[group] = right[group]+count(o.wrong == ""), all[group]+1
		}
	}
	rows := [][]string{{title, "right", "cases"}}
	for _, group := range append(groups, "in all") {
		rows = append(rows, []string{group, strconv.Itoa(right[group]), strconv.Itoa(all[group])})
	}
	fmt.Print(text.Table("", "lrr", rows))
	for _, o := range outcomes {
		if o.wrong != "" {
			fmt.Printf("  wrong: %s, %s\n", o.group, o.wrong)
		}
	}
	fmt.Println()
	return right["in all"]
}
