package profiles

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/perfcage/perfcage/internal/store"
)

// The kinds of profile, as they appear in file names.
const (
	CPU    = "cpu"
	Heap   = "heap"
	Allocs = "allocs"
	Mutex  = "mutex"
	Block  = "block"
	Faults = "faults" // the memory held as the measurement ends, by the stack that first touched it
	Wait   = "wait"   // the time for which threads or goroutines were blocked, without idling
)

// What a stack of a Wait profile waits for is its innermost frame, where that is known.
const (
	Sleep   = "[sleep]"
	Lock    = "[lock]"
	Disk    = "[disk]"
	Network = "[network]"
	Child   = "[child process]"
)

const (
	suffix     = ".pb.gz"
	maxProfile = 64 << 20 // before and after decompression
)

// TimeLabel holds the times of a stack's samples.
const TimeLabel = "at_ns"

// Save stores one of a process's profiles in dir.
func Save(dir, process, kind string, p *profile.Profile) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return store.Write(filepath.Join(dir, process+"."+kind+suffix), p.Write)
}

// Profile is one stored profile, reduced to its main value by call stack.
type Profile struct {
	Process, Kind string
	Unit          string // "nanoseconds" or "bytes"
	Total         int64
	Period        int64 // what one sample is worth
	Duration      time.Duration
	Stacks        []Stack
	Notes         []string // on what it lacks

	sources   map[string]source
	installed installed
}

// Stack is a call stack, outermost function first, and its value.
type Stack struct {
	Functions []string
	Value     int64
	Times     []int64 // of its samples, from the run's epoch, if they are known

	sites []*site // of Functions, in a profile that was read
}

// ReadDir reads the profiles in a folder, in the order of their names. A folder that does not
// exist holds none; a file that cannot be read costs a warning.
func ReadDir(dir string) (profiles []*Profile, warnings []string) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		warnings = append(warnings, fmt.Sprintf("reading profiles: %v", err))
	}
	for _, entry := range entries {
		stem, ok := strings.CutSuffix(entry.Name(), suffix)
		dot := strings.LastIndexByte(stem, '.')
		if !ok || dot <= 0 || stem[0] == '.' {
			continue
		}
		p, err := readFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("profile %s is left out: %v", entry.Name(), err))
			continue
		}
		profiles = append(profiles, reduce(stem[:dot], stem[dot+1:], p))
	}
	return profiles, warnings
}

func readFile(path string) (*profile.Profile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return parse(f)
}

// parse takes only the protobuf format, since pprof's text parsers accept an empty page, and
// decompresses it here, since pprof sets no limit.
func parse(r io.Reader) (*profile.Profile, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		r, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("not a pprof profile: %w", err)
		}
	}
	data, err := io.ReadAll(io.LimitReader(r, maxProfile+1))
	if len(data) > maxProfile {
		return nil, fmt.Errorf("larger than %d MiB", maxProfile>>20)
	}
	var p *profile.Profile
	if err == nil {
		p, err = profile.ParseUncompressed(data)
	}
	if err == nil {
		err = p.CheckValid()
	}
	if err == nil && len(p.SampleType) == 0 {
		err = errors.New("no sample types")
	}
	if err != nil {
		return nil, fmt.Errorf("not a pprof profile: %w", err)
	}
	return p, nil
}

func reduce(process, kind string, p *profile.Profile) *Profile {
	column := slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool { return t.Type == p.DefaultSampleType })
	if column < 0 {
		column = len(p.SampleType) - 1
	}
	out := &Profile{
		Process: process, Kind: kind, Unit: p.SampleType[column].Unit,
		Period: p.Period, Duration: time.Duration(p.DurationNanos), sources: map[string]source{},
	}
	out.installed, out.Notes = readPackages(p.Comments)
	sites := map[*profile.Function]*site{}
	names := map[*profile.Function]string{}
	samples := slices.DeleteFunc(slices.Clone(p.Sample), func(s *profile.Sample) bool { return s.Value[column] <= 0 })
	for _, s := range samples {
		var functions []string
		var at []*site
		for _, location := range slices.Backward(s.Location) {
			if len(location.Line) == 0 {
				functions = append(functions, fmt.Sprintf("%#x", location.Address))
				at = append(at, &site{name: unnamed})
			}
			for _, line := range slices.Backward(location.Line) {
				f := line.Function
				if _, known := names[f]; !known {
					var binary string
					if location.Mapping != nil && !strings.HasSuffix(f.Filename, ".go") {
						binary = location.Mapping.File
					}
					names[f] = out.learn(f.Name, f.Filename, cmp.Or(f.StartLine, line.Line), binary)
					sites[f] = out.installed.site(f.Name, f.Filename, int(cmp.Or(f.StartLine, line.Line)), binary)
				}
				functions, at = append(functions, names[f]), append(at, sites[f])
			}
		}
		if len(functions) == 0 {
			functions = []string{"(no stack)"}
		}
		out.Stacks = append(out.Stacks, Stack{functions, s.Value[column], s.NumLabel[TimeLabel], at})
		out.Total += s.Value[column]
	}
	out.settlePlaces(samples, names)
	return out
}
