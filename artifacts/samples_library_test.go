package artifacts

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// SamplesWith, if set, stands in for Run.Samples in the build that scripts/bench-plumbing makes.
var SamplesWith func(*Run, func(Sample)) error

// SamplesByLibrary is Run.Samples on encoding/csv. It leaves out the torn last row and the checks of
// the header and of the times, which favours it.
func SamplesByLibrary(r *Run, visit func(Sample)) error {
	f, err := os.Open(filepath.Join(r.Dir, SamplesFile))
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	in := csv.NewReader(bufio.NewReaderSize(f, 1<<20))
	in.ReuseRecord = true
	_, err = in.Read()
	number := func(cell string) time.Duration {
		n, bad := strconv.Atoi(cell)
		if bad != nil {
			err = bad
		}
		return time.Duration(n)
	}
	for err == nil {
		var row []string
		row, err = in.Read()
		if err == nil {
			visit(Sample{
				Due: number(row[0]), Sent: number(row[1]), Done: number(row[2]), Late: number(row[5]), Seq: uint64(number(row[6])),
				Outcome: Outcome(slices.Index(outcomeNames[:], row[3])),
				Name:    strings.TrimPrefix(row[4], "'"), Error: strings.TrimPrefix(row[7], "'"),
			})
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
