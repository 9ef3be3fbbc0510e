package spans

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func readBytes(data []byte, opts Options) (*Store, error) {
	opts.Stdin = bytes.NewReader(data)
	if opts.chunkSize == 0 && len(data) < defaultChunk {
		opts.chunkSize = 16 << 10
	}
	return Read(context.Background(), []string{"-"}, opts)
}

func mustRead[T string | []byte](t *testing.T, data T) *Store {
	t.Helper()
	s, err := readBytes([]byte(data), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// dump spells out all that a store says of its spans, but for the attributes named in ignore.
func dump(s *Store, ignore ...string) string {
	var b strings.Builder
	for t := range s.Traces() {
		fmt.Fprintln(&b, "trace", s.TraceID(t))
		for i, hi := s.Trace(t); i < hi; i++ {
			fmt.Fprintf(&b, "%q %d %b", s.Ops[s.Op[i]], s.Dur[i], s.Flags[i])
			if s.Start != nil {
				var attrs []string
				for _, id := range slices.Concat(s.Attrs(i), s.ResourceAttrs(i)) {
					if a := s.Attributes[id]; !slices.Contains(ignore, a.Key) {
						attrs = append(attrs, a.Key+"="+a.Value)
					}
				}
				slices.Sort(attrs)
				fmt.Fprintf(&b, " %d %d %d %q", s.Start[i], s.Parent[i], s.After[i], attrs)
			}
			b.WriteByte('\n')
		}
	}
	return b.String()
}

func sameSpans(t *testing.T, got, want *Store) {
	t.Helper()
	g, w := strings.Split(dump(got, "error", "span.kind"), "\n"), strings.Split(dump(want), "\n")
	for i := range min(len(g), len(w)) {
		if g[i] != w[i] {
			t.Fatalf("%d spans, want %d; first difference:\n got %s\nwant %s\n%q", got.Len(), want.Len(), g[i], w[i], got.Quality.Problems)
		}
	}
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := must(gzip.NewWriterLevel(&b, gzip.BestSpeed))
	must(w.Write(data))
	must(0, w.Close())
	return b.Bytes()
}

var zstdEncoder = must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)))

func zstdFrame(data []byte) []byte { return zstdEncoder.EncodeAll(data, nil) }

func TestEveryFormatGivesTheSameStoreAtAnyChunkSize(t *testing.T) {
	for name, encode := range textFormats {
		t.Run(name, func(t *testing.T) {
			for seed, size := range []int{1, 97, 700, 1500, 5000, 1 << 16} {
				r := seeded(seed)
				spans := randomSpans(r, 2+2*seed)
				got, err := readBytes(encode(r, spans), Options{chunkSize: size})
				if err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
				want := Build(spans)
				sameSpans(t, got, want)
				if g, w := fmt.Sprintf("%+v", got.Quality), fmt.Sprintf("%+v", want.Quality); g != w {
					t.Fatalf("seed %d: quality is %s, want %s", seed, g, w)
				}
			}
		})
	}
}

func TestWrappersAndEncodingsChangeNothing(t *testing.T) {
	r := seeded(1)
	spans := randomSpans(r, 12)
	lines, pretty := otlpLines(r, spans), indent(otlpDocument(r, spans))
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) []byte {
		return must(unicode.UTF16(order, mark).NewEncoder().Bytes(bytes.ReplaceAll(pretty, []byte("\n"), []byte("\r\n"))))
	}
	half := bytes.IndexByte(lines, '\n') + 1
	for name, data := range map[string][]byte{
		"bare protobuf":            otlpProto(spans),
		"framed protobuf":          framed(spans, otlpProto),
		"protobuf in zstd batches": framed(spans, func(s []Span) []byte { return zstdFrame(otlpProto(s)) }),
		"JSON in zstd batches":     framed(spans, func(s []Span) []byte { return zstdFrame(otlpDocument(r, s)) }),
		"framed protobuf in zstd":  zstdFrame(framed(spans, otlpProto)),
		"zstd of several frames":   slices.Concat(zstdFrame(lines[:half+9]), zstdFrame(lines[half+9:])),
		"gzip of several members":  slices.Concat(gzipped(lines[:half]), gzipped(lines[half:])),
		"gzipped protobuf":         gzipped(otlpProto(spans)),
		"BOMs of joined files":     slices.Concat([]byte("\uFEFF"), lines[:half], []byte("\uFEFF"), lines[half:]),
		"PowerShell redirect":      utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE without a mark":  utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"UTF-32":                   must(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewEncoder().Bytes(lines)),
		"old Mac line ends":        bytes.ReplaceAll(lines, []byte("\n"), []byte("\r")),
		"gzipped UTF-16":           gzipped(utf16(unicode.BigEndian, unicode.UseBOM)),
		"CRLF and blank lines":     bytes.ReplaceAll(lines, []byte("\n"), []byte("\r\n\r\n \t\r\n")),
		"a line end, as protobuf":  append([]byte("\n"), pretty...),
		"trailing commas":          bytes.ReplaceAll(lines, []byte("]}"), []byte(",],}")),
		"ids on the envelope":      bytes.ReplaceAll(lines, []byte(`{"resourceSpans"`), []byte(`{"traceId":"1","id":"2","resourceSpans"`)),
		"commas between lines":     bytes.ReplaceAll(lines, []byte("\n"), []byte(",\n")),
		"bare NaN and Infinity":    bytes.ReplaceAll(lines, []byte(`"links":[`), []byte(`"links":[NaN,Infinity,-Infinity,`)),
		"a string of many chunks":  bytes.Replace(lines, []byte(`"links":[`), []byte(`"links":["`+strings.Repeat(`ab\"`, 1<<18)+`",`), 1),
	} {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, data)
			sameSpans(t, got, Build(spans))
			if q := got.Quality; q.Damaged+q.TextLines+q.OtherRecords+q.OtherSignals != 0 {
				t.Errorf("quality is %+v, want it clean", q)
			}
		})
	}
}

func TestTimesKeepEveryDigit(t *testing.T) {
	for start, want := range map[string]int64{
		`"1700000000000000001"`:              1700000000000000001,
		`1700000000000000001`:                1700000000000000001,
		`1.700000000000000001e18`:            1700000000000000001,
		`1700000000000000001.0`:              1700000000000000001,
		`{"low":-1,"high":395812094}`:        395812094<<32 | 0xffffffff,
		`{"high":0,"low":5,"unsigned":true}`: 5,
	} {
		s := mustRead(t, `{"spanId":"01","startTimeUnixNano":`+start+`,"endTimeUnixNano":"1800000000000000000"}`)
		if s.Start[0] != want {
			t.Errorf("%s reads as %d, want %d", start, s.Start[0], want)
		}
	}
	s := mustRead(t, `{"spans":[{"spanID":"a","operationName":"x","startTime":1700000000000000.25,"duration":1.5}]}`)
	if s.Start[0] != 1700000000000000250 || s.Dur[0] != 1500 {
		t.Errorf("fractions of microseconds read as %d and %d", s.Start[0], s.Dur[0])
	}
}

func TestTracesAreJoinedAcrossFilesAndFolders(t *testing.T) {
	r := seeded(2)
	spans, dir := randomSpans(r, 10), t.TempDir()
	for name, data := range map[string][]byte{
		"a.txt": zipkin(r, spans[:5]), "deep/er/b": gzipped(jaeger(r, spans[5:12])), "notes.md": []byte("hello\n"), ".hidden": zipkin(r, spans),
		"run/run.json": []byte("{}"), "run/samples.csv": nil, "run/spans.jsonl": otlpLines(r, spans[12:20]), "run/logs/api.log": goStdout(r, spans),
	} {
		path := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		must(0, os.WriteFile(path, data, 0o644))
	}
	got, err := Read(t.Context(), []string{dir, "-"}, Options{Stdin: bytes.NewReader(otlpProto(spans[20:]))})
	if err != nil {
		t.Fatal(err)
	}
	sameSpans(t, got, Build(spans))
	if q := got.Quality; q.Duplicates != 0 || len(q.Problems) != 1 || !strings.HasSuffix(q.Problems[0], "notes.md holds no spans") {
		t.Errorf("quality is %+v, want only notes.md reported", q)
	}
}

// The samples are public files, with results from an independent reader. They are not ours to copy.
func TestPublicSamplesGiveTheirExpectedResults(t *testing.T) {
	const dir = "../../../shared/spans"
	notes, err := os.ReadFile(filepath.Join(dir, "NOTES.tsv"))
	if err != nil {
		t.Skipf("no public samples: %v", err)
	}
	rows := strings.Split(strings.TrimSpace(string(notes)), "\n")
	for _, row := range rows[1:] {
		cells := strings.Split(row, "\t")
		t.Run(cells[0], func(t *testing.T) {
			type operation struct {
				Service, Name string
				Count, Errors int
				P50           int64 `json:"p50_ns"`
				P99           int64 `json:"p99_ns"`
				Max           int64 `json:"max_ns"`
			}
			var want struct{ Operations []operation }
			path := filepath.Join(dir, cells[0])
			must(0, json.Unmarshal(must(os.ReadFile(path+".expected.json")), &want))
			s := must(Read(t.Context(), []string{path}, Options{chunkSize: 16 << 10}))
			got, lengths := make([]operation, len(s.Ops)), make([][]int64, len(s.Ops))
			for i, op := range s.Op {
				lengths[op] = append(lengths[op], s.Dur[i])
				got[op].Errors += pick(s.Flags[i]&Failed != 0, 1, 0)
			}
			for op, d := range lengths {
				slices.Sort(d)
				got[op] = operation{s.Ops[op].Service, s.Ops[op].Name, len(d), got[op].Errors, d[(len(d)+1)/2-1], d[(99*len(d)+99)/100-1], d[len(d)-1]}
			}
			if !slices.Equal(got, want.Operations) {
				t.Errorf("operations are\n%v\nwant\n%v", got, want.Operations)
			}
			q := s.Quality
			counts := map[string]int{
				"records": q.Records, "untimed": q.Untimed, "negative": q.Negative, "duplicates": q.Duplicates,
				"spans": s.Len(), "traces": s.Traces(), "id_reused": q.ReusedIDs, "parent_missing": q.MissingParents,
			}
			for i, column := range strings.Split(rows[0], "\t") {
				if n, ok := counts[column]; ok && strconv.Itoa(n) != cells[i] {
					t.Errorf("%s is %d, want %s", column, n, cells[i])
				}
			}
		})
	}
}
