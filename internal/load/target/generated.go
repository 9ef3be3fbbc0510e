package target

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"hash/maphash"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/perfcage/perfcage/internal/load/fill"
)

// generators makes the values of ${gen...}. Apart from the time, a value depends on where it is
// written and on the operation's number, never on which caller sends it or when.
type generators struct {
	seed  uint64
	run   *maphash.Seed  // makes the ids fresh; chosen at first use
	count map[string]int // of the references so far at each path
}

var generatorCall = regexp.MustCompile(`^(\w+)(?:\((.*)\))?$`)

// source compiles the reference ${gen.<call>}, which stands at path.
func (g *generators) source(path, call string) (fill.Source, error) {
	if g.run == nil {
		g.run, g.count = new(maphash.MakeSeed()), map[string]int{}
	}
	g.count[path]++
	site := fmt.Sprint(path, " ", g.count[path])
	var name, arguments string
	if parts := generatorCall.FindStringSubmatch(call); parts != nil {
		name, arguments = parts[1], strings.TrimSpace(parts[2])
	}
	source := fill.Source{Kind: fill.Generated}
	switch {
	case name == "uuid" && arguments != "":
		source.Make = g.uuid("named " + arguments)
	case name == "uuid":
		source.Make = g.uuid(site)
	case call == "time":
		source.Make = func(uint64) string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }
	case call == "unix":
		source.Make = func(uint64) string { return strconv.FormatInt(time.Now().Unix(), 10) }
	case call == "unix_ms":
		source.Make = func(uint64) string { return strconv.FormatInt(time.Now().UnixMilli(), 10) }
	case name == "int":
		first, last, _ := strings.Cut(arguments, ",")
		low, errLow := strconv.ParseInt(strings.TrimSpace(first), 10, 63)
		high, errHigh := strconv.ParseInt(strings.TrimSpace(last), 10, 63)
		if errLow != nil || errHigh != nil || low > high {
			return source, fmt.Errorf("${gen.%s} needs the lowest and the highest whole number, as in ${gen.int(1,100)}", call)
		}
		draw := g.draw(site, uint64(high-low)+1)
		source.Make = func(seq uint64) string { return strconv.FormatInt(low+int64(draw(seq)), 10) }
	case name == "choice" && arguments != "":
		choices := strings.Split(arguments, ",")
		draw := g.draw(site, uint64(len(choices)))
		source.Make = func(seq uint64) string { return strings.TrimSpace(choices[draw(seq)]) }
	default:
		return source, fmt.Errorf("${gen.%s} is not a generated value; there are uuid, time, unix, unix_ms, int(1,100) and choice(a,b)", call)
	}
	return source, nil
}

// draw returns the function that gives each operation a number below n.
func (g *generators) draw(site string, n uint64) func(seq uint64) uint64 {
	sum := fnv.New64a()
	_, _ = fmt.Fprint(sum, g.seed, " ", site)
	key := sum.Sum64()
	return func(seq uint64) uint64 { return rand.New(rand.NewPCG(key, seq)).Uint64N(n) }
}

func (g *generators) uuid(site string) func(seq uint64) string {
	type half struct {
		site  string
		seq   uint64
		index int
	}
	run := *g.run
	return func(seq uint64) string {
		var id uuid.UUID
		for i := range 2 {
			binary.BigEndian.PutUint64(id[8*i:], maphash.Comparable(run, half{site, seq, i}))
		}
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // version 4
		return id.String()
	}
}
