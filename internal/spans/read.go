package spans

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/perfcage/perfcage/internal/text/redact"
	"github.com/perfcage/perfcage/internal/text/textfile"
	"github.com/perfcage/perfcage/internal/text/units"
)

// ErrNoSpans is in the error for an input that holds no span to count.
var ErrNoSpans = errors.New("no spans")

const knownFormats = "the known formats are OTLP JSON and protobuf, Tempo, Jaeger JSON, Zipkin v2 JSON, Datadog, Elastic APM, " +
	"the console output of the Go, Python and JavaScript SDKs, the Collector's debug exporter with verbosity: detailed, " +
	"and one span a row in CSV or JSON, plain or with gzip, zstd or bzip2"

// Options says how to read. The zero value builds the full store.
type Options struct {
	// Flat builds only Dur, Op and Flags, by trace and otherwise in no order: enough for a table.
	Flat bool
	// Keep lists attributes to keep even if their key proves to be id-like.
	Keep []Attribute
	// Trace names a trace, by its id or a beginning or end of it, to read whole: with long values, id-like keys and every event.
	Trace string
	// Export reads every span whole and keeps its ids, for Store.Export. It excludes Flat.
	Export bool
	// Columns says what the columns hold in an input with one span a row, where their names do not.
	Columns Columns
	// Secrets, if not nil, are redacted in all that the store shows.
	Secrets *redact.Set
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Progress is called after each chunk with the bytes read and the bytes in all, 0 if unknown.
	Progress func(read, total int64)

	chunkSize int  // for tests; 0 is defaultChunk
	noHunt    bool // for tests: leave all JSON to the general reader
}

// Read reads files, folders and run directories into one store, joining traces across them. Damage
// is reported in the store's Quality; a named file without spans, or input past a limit, is an error.
func Read(ctx context.Context, paths []string, opts Options) (*Store, error) {
	w := &walker{progress: opts.Progress}
	inputs, err := listInputs(paths, &w.quality)
	if err != nil {
		return nil, err
	}
	dict := newDictionary(opts.Keep, opts.Secrets)
	dict.wholeAll = opts.Export
	dict.wholeTrace = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(opts.Trace)), "0x")
	dict.wholeID, _ = parseID([]byte(strings.TrimSpace(opts.Trace)), 16)
	w.parser = parser{in: newInterner(dict), flat: opts.Flat, out: new(batch), table: &table{flat: opts.Flat}}
	w.upperHalves = map[uint64]uint64{}
	w.eventRecords = map[spanKey][]eventRecord{}
	if err := w.run(ctx, inputs, opts); err != nil {
		return nil, err
	}
	if strays := w.attachEvents(); strays > 0 {
		w.quality.note("the input lacks the spans of %s, left out", units.Counted(strays, "event"))
	}
	if w.composites > 0 {
		w.quality.note("%s of Elastic's stand for %s calls, each counted with the mean length of its run",
			units.Counted(w.composites, "composite span"), units.Count(w.calls))
	}
	w.widenTraces()
	s, err := finish(w.table, dict, w.quality)
	if err != nil {
		return nil, err
	}
	w.pages.settle(&s.Quality)
	if q := s.Quality; q.Records == 0 {
		return nil, noSpans(strings.Join(paths, ", "), q.Problems)
	} else if s.Len() == 0 {
		return nil, fmt.Errorf("%s: %w that can be timed: of %d records, %d have no start or no end, %d end before they start and %d are malformed",
			strings.Join(paths, ", "), ErrNoSpans, q.Records, q.Untimed, q.Negative, q.Malformed)
	}
	if !opts.Flat {
		s.cutPauses()
	}
	if dict.showsNotUTF8(s) {
		s.Quality.problem("%s: some text is not UTF-8, and is shown with its bytes spelt out; save it as UTF-8", strings.Join(paths, ", "))
	}
	if slices.ContainsFunc(inputs, func(in source) bool { return in.collected }) {
		s = s.keepOwnTraces()
	}
	return s, nil
}

func noSpans(name string, problems []string) error {
	if len(problems) > 0 {
		return fmt.Errorf("%s: %w found (%s); %s", name, ErrNoSpans, strings.TrimPrefix(problems[0], name+": "), knownFormats)
	}
	return fmt.Errorf("%s: %w found; %s", name, ErrNoSpans, knownFormats)
}

// A walker takes the chunks in order and fills the table.
type walker struct {
	parser
	feeder   *feeder
	done     <-chan struct{}
	quality  Quality
	spill    []byte // the window, while a token is longer than headroom
	progress func(read, total int64)
	total    int64
}

func (w *walker) run(ctx context.Context, inputs []source, opts Options) error {
	for _, in := range inputs {
		w.total += in.size
	}
	if slices.ContainsFunc(inputs, func(in source) bool { return in.size < 0 }) {
		w.total = 0
	}
	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	workers := runtime.GOMAXPROCS(0)
	f := newFeeder(opts.Stdin, cmp.Or(opts.chunkSize, defaultChunk), 3*workers+2)
	w.feeder, w.done, f.columns = f, ctx.Done(), opts.Columns
	go func() { // not waited for: nothing can interrupt a read of standard input
		for _, in := range inputs {
			if ctx.Err() == nil {
				f.feed(ctx, in)
			}
		}
	}()
	for range workers {
		p := &parser{in: newInterner(w.in.dict), flat: opts.Flat}
		wg.Go(func() { p.work(ctx, f.work, !opts.noHunt) })
	}
	for _, in := range inputs {
		err := w.read(in)
		err = cmp.Or(ctx.Err(), err)
		if err != nil {
			return err
		}
	}
	w.quality.OtherSignals, w.quality.OtherRecords = w.signals, w.others
	return nil
}

func (p *parser) work(ctx context.Context, chunks <-chan *chunk, scanAhead bool) {
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-chunks:
			if c.file != nil {
				c.load()
			}
			if c.proto {
				p.protoChunk(c)
				c.fatal = cmp.Or(c.fatal, p.in.err)
			} else if scanAhead && p.in.err == nil && (c.layout == nil || !c.layout.exported) {
				p.scanAhead(c) // past a limit it stops, and the walker meets the limit itself
			}
			c.parsed <- struct{}{}
			runtime.Gosched() // lets the walker take the rows on this core, while they are in its cache
		}
	}
}

// read takes the chunks of one input.
func (w *walker) read(in source) error {
	rows := w.table.n
	problems := len(w.quality.Problems)
	lines := w.quality.TextLines
	passed := w.tally
	events := w.eventsRead
	w.lexer = lexer{more: w.advance}
	if w.chunk != nil {
		w.feeder.free <- w.chunk
		w.chunk = nil
	}
	if !w.advance() {
		return nil
	}
	name := in.name()
	w.layout = nil
	if w.chunk.layout != nil {
		w.layout = w.chunk.layout.clone()
		for _, note := range w.layout.notes {
			w.quality.note("%s: %s", name, note)
		}
	}
	if w.chunk.unpacked {
		name += " (unpacked)"
	}
	if w.chunk.proto {
		w.readProto(name, rows)
	} else if err := (&document{parser: &w.parser, quality: &w.quality, name: name, first: rows}).read(); err != nil {
		return err
	}
	c := w.chunk
	closeRead(c.file)
	if limit := LimitError(""); errors.As(c.damage, &limit) ||
		errors.Is(c.damage, textfile.ErrUnknownEncoding) && (!in.inFolder || w.table.n > rows) {
		c.fatal = c.damage
	}
	if w.table.n > MaxSpans {
		c.fatal = errSpanCount
	}
	if c.fatal != nil {
		return fmt.Errorf("%s: %w", in.name(), c.fatal)
	}
	if errors.Is(c.damage, io.ErrUnexpectedEOF) {
		c.damage = fmt.Errorf("the compressed data is cut short, after %d bytes unpacked", c.offset+int64(len(c.data)))
	}
	if errors.As(c.damage, new(cutRecord)) && w.table.n > rows {
		w.quality.damage(cutEnd, "%s: %v", in.name(), c.damage)
	} else if c.damage != nil {
		w.quality.damage(unbounded, "%s: %v", in.name(), c.damage)
	}
	if c.warning != "" && w.table.n > rows {
		w.quality.problem("%s", c.warning)
	}
	for i := rows; in.collected && i < w.table.n; i++ {
		pg, k := w.table.at(i)
		pg.flags[k] |= collected
	}
	switch {
	case w.table.n > rows, w.eventsRead > events:
	case in.inFolder:
		w.quality.TextLines, w.tally = lines, passed
		w.quality.problem("%s holds no spans", in.name())
	case c.hint != "":
		return fmt.Errorf("%w; %s", noSpans(in.name(), w.quality.Problems[problems:]), c.hint)
	default:
		return noSpans(in.name(), w.quality.Problems[problems:])
	}
	return nil
}

func (w *walker) readProto(name string, first int) {
	var gaps []gap
	for more := true; more; more = w.advance() {
		c := w.chunk
		w.table.add(c.rows, c.attrs)
		w.signals += c.signals
		for _, record := range c.broken {
			w.quality.damage(0, "%s: the record at byte %d is not valid protobuf; it is left out", name, record[0])
			gaps = append(gaps, gap{bytes: record[1]})
		}
	}
	w.quality.estimateGapLoss(gaps, 0, w.table.n-first, w.chunk.offset+int64(len(w.chunk.data)))
}

// advance moves to the input's next chunk, carrying over the text that the lexer still needs.
func (w *walker) advance() bool {
	old := w.chunk
	if old != nil && (old.last || old.fatal != nil || w.table.n > MaxSpans) {
		return false
	}
	var c *chunk
	select {
	case c = <-w.feeder.ordered:
	case <-w.done:
		return false
	}
	select {
	case <-c.parsed:
	case <-w.done:
		return false
	}
	if !c.proto {
		keep := max(w.pos-lookBehind, 0)
		tail := w.buf[keep:]
		if len(tail) <= headroom {
			w.buf = c.buf[headroom-len(tail) : headroom+len(c.data)]
			copy(w.buf, tail)
		} else {
			// The window doubles, and moves only when it must, or a long string would take quadratic time.
			if need := len(tail) + len(c.data); need > cap(w.spill) {
				w.spill = make([]byte, 2*need)
			}
			if &tail[0] != &w.spill[0] {
				copy(w.spill, tail)
			}
			w.buf = append(w.spill[:len(tail)], c.data...)
		}
		w.pos, w.base = w.pos-keep, w.base+int64(keep)
	}
	w.chunk = c
	if old != nil {
		w.feeder.free <- old
	}
	if w.progress != nil {
		w.progress(c.consumed, w.total)
	}
	return true
}
