package artifacts

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/input"
)

// Outcome is how an operation ended.
type Outcome uint8

// Every planned operation has exactly one outcome.
const (
	OK Outcome = iota
	Failed
	TimedOut
	Unsent
)

var outcomeNames = [...]string{"ok", "failed", "timed_out", "unsent"}

func (o Outcome) String() string { return outcomeNames[o] }

// Sample is one operation, or a [Part] of one. Its latency is Done - Due.
type Sample struct {
	Due  time.Duration // in a closed loop, when its turn came
	Sent time.Duration // zero if it never was
	Done time.Duration // when it ended or was given up, less Paused
	// Paused is the time in it that is no latency, such as thinking. It is not stored.
	Paused time.Duration
	// Late is how long after Due the pacer woke for it: the generator's own delay, without
	// any wait for a free slot.
	Late    time.Duration
	Seq     uint64
	Outcome Outcome
	Part    Part
	// Lacked is what the harness ran out of, if that failed it. It is stored in [Run.Shortages], and not read back.
	Lacked     Resource
	Compressed bool // one of its replies was
	// Received is the length of its replies' bodies, plus one; zero is unknown. It is added up in [Run.Replies], and not read back.
	Received uint32
	Name     string
	Error    string
}

// TraceID is the trace id of operation seq. Its last eight bytes look random, as samplers expect.
func TraceID(prefix, seq uint64) [16]byte {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:8], prefix)
	binary.BigEndian.PutUint64(id[8:], scramble(prefix+seq))
	return id
}

// RootSpanID is the id of the root span of operation seq. It is odd, so never zero.
func RootSpanID(prefix, seq uint64) [8]byte {
	var id [8]byte
	binary.BigEndian.PutUint64(id[:], scramble(^prefix+seq)|1)
	return id
}

// scramble is one-to-one, since each of its steps is.
func scramble(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for range 2 {
		x = (x ^ x>>32) * odd
	}
	return x ^ x>>29
}

// Times are nanoseconds from the epoch. A row is one line: control characters in names are spelt out.
const samplesHeader = "due,sent,done,outcome,name,late,seq,error\n"

func appendSample(b []byte, s *Sample) []byte {
	b = append(strconv.AppendInt(b, int64(s.Due), 10), ',')
	b = append(strconv.AppendInt(b, int64(s.Sent), 10), ',')
	b = append(strconv.AppendInt(b, int64(s.Done), 10), ',')
	b = append(append(b, outcomeNames[s.Outcome]...), ',')
	b = append(appendCell(b, s.Name), ',')
	b = append(strconv.AppendInt(b, int64(s.Late), 10), ',')
	b = append(strconv.AppendUint(b, s.Seq, 10), ',')
	return append(appendCell(b, s.Error), '\n')
}

// appendCell guards against spreadsheet formulas with a leading apostrophe, which the reader drops.
func appendCell(b []byte, s string) []byte {
	if isPlain(s) {
		return append(b, s...)
	}
	if s[0] == '\'' {
		s = "'" + s
	}
	s = text.Cell(s)
	if strings.ContainsAny(s, `",`) {
		s = `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
	}
	return append(b, s...)
}

// isPlain passes the usual names and reasons, which need no guard, without a look at Unicode's tables.
func isPlain(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == ',' || i == 0 && c < 'A' {
			return false
		}
	}
	return true
}

// CountSamples is the number of whole rows in samples.csv, for sizing what will hold them.
func (r *Run) CountSamples() (int, error) { return r.CountParts(Whole) }

// CountParts is CountSamples for the file of a part.
func (r *Run) CountParts(part Part) (int, error) {
	f, err := os.Open(filepath.Join(r.Dir, part.File()))
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	lines, buf := 0, make([]byte, 256<<10)
	for {
		n, err := f.Read(buf)
		lines += bytes.Count(buf[:n], []byte{'\n'})
		if errors.Is(err, io.EOF) {
			return max(0, lines-1), nil
		} else if err != nil {
			return 0, err
		}
	}
}

// Samples calls visit for each operation, in the order stored, which is roughly the order in which
// they ended, shard by shard. A last row that a killed run left unfinished is passed over.
func (r *Run) Samples(visit func(Sample)) error { return r.Parts(Whole, visit) }

// Parts is Samples for the file of a part.
func (r *Run) Parts(part Part, visit func(Sample)) error {
	row := rowParser{cells: map[string]string{}}
	return eachLine(filepath.Join(r.Dir, part.File()), func(number int, line []byte) error {
		if number == 1 {
			if header := strings.TrimSpace(samplesHeader); text.Visible(string(line)) != header {
				return fmt.Errorf("the header is not %q", header)
			}
			return nil
		}
		s, ok := row.parse(line)
		if !ok {
			return fmt.Errorf("not a sample: %q", text.Clip(string(line), 80))
		}
		s.Part = part
		visit(s)
		return nil
	})
}

// eachLine visits the lines of a file that end in a newline and are not blank.
func eachLine(path string, visit func(number int, line []byte) error) error {
	f, err := input.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	// A study opens hundreds of small files, and clearing the longest line's room for each took longer than reading it.
	const longestLine, roomToGrow = 1 << 20, 64 << 10
	in := bufio.NewReaderSize(f, int(min(longestLine, info.Size()+roomToGrow)))
	for number := 1; ; number++ {
		line, err := in.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		line = bytes.TrimRight(line, "\r\n")
		if err == nil && len(line) > 0 {
			err = visit(number, line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, number, err)
		}
	}
}

// rowParser reads rows without allocating: with encoding/csv, judging a run takes half as long
// again. See BenchmarkLibraryCheck.
type rowParser struct {
	rest  []byte
	bad   bool
	cells map[string]string
}

func (p *rowParser) parse(line []byte) (Sample, bool) {
	p.rest, p.bad = line, false
	s := Sample{Due: time.Duration(p.number()), Sent: time.Duration(p.number()), Done: time.Duration(p.number())}
	word := p.field()
	outcome := slices.IndexFunc(outcomeNames[:], func(name string) bool { return name == string(word) })
	s.Outcome, s.Name = Outcome(outcome), p.cell()
	s.Late, s.Seq, s.Error = time.Duration(p.number()), p.number(), p.cell()
	return s, !p.bad && outcome >= 0 && s.Due >= 0 && s.Done >= s.Due && s.Late >= 0
}

func (p *rowParser) number() (n uint64) {
	for i, c := range p.rest {
		if c == ',' && i > 0 {
			p.rest = p.rest[i+1:]
			return n
		}
		if c < '0' || c > '9' || i >= 20 {
			break
		}
		n = n*10 + uint64(c-'0')
	}
	p.bad = true
	return 0
}

func (p *rowParser) field() []byte {
	quoted := false
	for i, c := range p.rest {
		if c == '"' {
			quoted = !quoted
		} else if c == ',' && !quoted {
			field := p.rest[:i]
			p.rest = p.rest[i+1:]
			return field
		}
	}
	field := p.rest
	p.rest, p.bad = nil, p.bad || quoted
	return field
}

func (p *rowParser) cell() string {
	raw := p.field()
	if len(raw) == 0 {
		return ""
	}
	s, seen := p.cells[string(raw)]
	if !seen {
		s = string(raw)
		if len(s) > 1 && s[0] == '"' {
			s = strings.ReplaceAll(s[1:len(s)-1], `""`, `"`)
		}
		s = strings.TrimPrefix(s, "'")
		if len(p.cells) < 4096 {
			p.cells[string(raw)] = s
		}
	}
	return s
}
