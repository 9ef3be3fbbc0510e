// Benchmerge writes the shards of a load, for scripts/bench-merge: benchmerge FOLDER SHARDS SAMPLES.
package main

import (
	"errors"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

const gap = 10 * time.Microsecond

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: benchmerge FOLDER SHARDS SAMPLES")
	}
	shards, shardsErr := strconv.Atoi(os.Args[2])
	samples, samplesErr := strconv.Atoi(os.Args[3])
	err, began := errors.Join(shardsErr, samplesErr), time.Now()
	for index := 0; index < shards && err == nil; index++ {
		length := time.Duration(samples) * gap
		err = write(os.Args[1], samples, &artifacts.Run{
			State: artifacts.Complete, Epoch: began, Multiplier: 1, Cap: artifacts.Cap{Uncapped: true},
			Shard: &artifacts.Shard{Index: index + 1, Of: shards, StartAt: began}, Measure: artifacts.Window{Start: time.Second, End: time.Second + length},
			Scenario: artifacts.Scenario{
				Name: "bench", SLOs: []artifacts.SLO{{Text: "p99 < 100ms"}},
				Load: artifacts.Load{Rate: float64(time.Second / gap), Concurrency: 1024, Duration: length, Timeout: time.Second},
			},
		})
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(root string, samples int, run *artifacts.Run) error {
	out, err := artifacts.Create(root, run)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(uint64(run.Shard.Index), 0))
	var batch []artifacts.Sample
	for seq := run.Shard.Index - 1; seq < samples && err == nil; seq += run.Shard.Of {
		due := run.Measure.Start + time.Duration(seq)*gap
		batch = append(batch, artifacts.Sample{Due: due, Sent: due, Done: due + time.Duration(3e6*math.Exp(random.NormFloat64()/2)), Seq: uint64(seq)})
		if len(batch) == 4096 || seq+run.Shard.Of >= samples {
			run.Planned, err, batch = run.Planned+len(batch), out.WriteSamples(batch), batch[:0]
		}
	}
	return errors.Join(err, out.Close(), run.Save())
}
