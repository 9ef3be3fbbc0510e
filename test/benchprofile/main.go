// Benchprofile measures what profiling costs a system: it compares each scenario file with itself, with
// only head profiled. scripts/bench-profile builds and runs it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/perfcage/perfcage/internal/render/figure"
	"github.com/perfcage/perfcage/internal/scenario/yaml"
	"github.com/perfcage/perfcage/internal/study"
	"github.com/perfcage/perfcage/internal/text/units"
)

func main() {
	budget := flag.Duration("budget", 40*time.Second, "for each system")
	whole := flag.Bool("whole", false, "run the sides in turn, so that the base is spared the timer that samples the whole host")
	most := flag.Float64("most", 0, "fail if the median or the CPU of an operation grows by more than this share; 0 is no limit")
	flag.Parse()
	missed := false
	for _, file := range flag.Args() {
		s, err := yaml.Load(file)
		if err != nil {
			log.Fatal(err)
		}
		// With so fine a tolerance, the rounds go on until a cost is sure or the budget ends.
		o := study.CompareOptions{
			Options: study.Options{Artifacts: s.Dir + "/_artifacts"},
			Gates:   []string{"p50 +0.01%", "cpu_per_op +0.01%"}, Budget: *budget, WholeRounds: *whole,
		}
		c, err := study.CompareProfiled(context.Background(), s, o)
		if err != nil || len(c.Gates) < 2 {
			log.Fatalf("%s: %v %+v", file, err, c)
		}
		fmt.Printf("| %s |", s.Name)
		for _, g := range c.Gates[:2] {
			fmt.Printf(" %s (%s) |", units.Change(g.Change), figure.Interval(g.Low, g.High))
			missed = missed || *most > 0 && g.Change > *most
		}
		fmt.Printf(" %d |\n", c.Rounds)
	}
	if missed {
		os.Exit(1)
	}
}
