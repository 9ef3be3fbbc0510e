package spans

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// outline writes the trees of a store as a(b c(d)) e, with ? before an orphan.
func outline(s *Store) string {
	var write func(lo, hi int32) string
	write = func(lo, hi int32) string {
		var parts []string
		for i := lo; i < hi; i = s.After[i] {
			part := pick(s.Flags[i]&Orphan != 0, "?", "") + s.Ops[s.Op[i]].Name
			if s.After[i] > i+1 {
				part += "(" + write(i+1, s.After[i]) + ")"
			}
			parts = append(parts, part)
		}
		return strings.Join(parts, " ")
	}
	return write(0, int32(s.Len()))
}

func TestTreesAndQuality(t *testing.T) {
	// span is Zipkin's, which can say the most.
	span := func(name string, id, parent, start, dur int, more ...string) string {
		return fmt.Sprintf(`{"traceId":"1","name":%q,"id":"%x","parentId":"%x","timestamp":%d,"duration":%d%s}`, name, id, parent, start, dur, strings.Join(more, ""))
	}
	const server, client = `,"shared":true,"kind":"SERVER","localEndpoint":{"serviceName":"s"}`, `,"kind":"CLIENT"`
	for name, c := range map[string]struct {
		spans   []string
		outline string
		quality Quality
	}{
		"children come by start":      {[]string{span("c", 3, 1, 5, 1), span("b", 2, 1, 2, 1), span("a", 1, 0, 1, 9)}, "a(b c)", Quality{}},
		"copies count once":           {[]string{span("a", 1, 0, 1, 9), span("a", 1, 0, 1, 9)}, "a", Quality{Duplicates: 1}},
		"no id is never a copy":       {[]string{span("a", 0, 0, 1, 9), span("a", 0, 0, 1, 9)}, "a a", Quality{}},
		"a reused id counts twice":    {[]string{span("a", 1, 0, 1, 3), span("b", 1, 0, 5, 3), span("c", 2, 1, 6, 1)}, "a b(c)", Quality{ReusedIDs: 1}},
		"its own parent is a root":    {[]string{span("a", 1, 1, 1, 9)}, "?a", Quality{Cycles: 1}},
		"a cycle is cut at its start": {[]string{span("a", 1, 3, 1, 9), span("b", 2, 1, 2, 7), span("c", 3, 2, 3, 5)}, "?a(b(c))", Quality{Cycles: 1}},
		"an untimed span is bridged":  {[]string{span("a", 1, 0, 1, 9), span("b", 2, 1, 2, 0), span("c", 3, 2, 3, 1)}, "a(c)", Quality{Untimed: 1}},
		"a negative span is left out": {[]string{span("a", 1, 0, 1, 9), span("b", 2, 1, 2, -4)}, "a", Quality{Negative: 1}},
		"a time of the wrong type":    {[]string{span("a", 1, 0, 1, 9), span("b", 2, 1, 2, 1, `,"duration":"soon"`)}, "a", Quality{Malformed: 1}},
		"skew is reported, not fixed": {[]string{span("a", 1, 0, 5, 9), span("b", 2, 1, 2, 1)}, "a(b)", Quality{Skewed: 1, MaxSkew: 3000}},
		"a missing parent is named": {[]string{span("a", 1, 10, 1, 9)}, "?a",
			Quality{MissingParents: 1, MissingExample: "span 000000000000000a of trace 00000000000000000000000000000001"}},
		"a server half goes under its client": {[]string{
			span("root", 1, 0, 1, 20), span("call", 2, 1, 2, 10, client), span("serve", 2, 1, 3, 8, server), span("work", 3, 2, 4, 1, `,"localEndpoint":{"serviceName":"s"}`),
		}, "root(call(serve(work)))", Quality{}},
	} {
		t.Run(name, func(t *testing.T) {
			c.quality.Records = len(c.spans)
			for range 2 {
				s := mustRead(t, "["+strings.Join(c.spans, ",")+"]")
				if lost := s.Quality.Loss.Known; len(lost) != s.Quality.Lost() || len(lost) > 0 && lost[0].Name != "b" {
					t.Errorf("the lost spans are %v", lost)
				}
				s.Quality.Loss.Known = nil
				if got, want := fmt.Sprintf("%s %+v", outline(s), s.Quality), fmt.Sprintf("%s %+v", c.outline, c.quality); got != want {
					t.Errorf("\n got %s\nwant %s", got, want)
				}
				slices.Reverse(c.spans)
			}
		})
	}
}

func TestACopyThatFailedMakesTheSpanFail(t *testing.T) {
	const span = `{"traceId":"1","id":"1","timestamp":1,"duration":1`
	for _, flat := range []bool{false, true} {
		s := must(readBytes([]byte(span+"}"+span+`,"tags":{"error":""}}`+span+"}"), Options{Flat: flat}))
		if s.Len() != 1 || s.Flags[0]&Failed == 0 || s.Quality.Duplicates != 2 {
			t.Errorf("flat %v: flags %v, quality %+v", flat, s.Flags, s.Quality)
		}
	}
}

func TestAChainOrCycleOfAnyDepthIsLaidOut(t *testing.T) {
	const depth = 100_000
	chain := make([]Span, depth)
	for i := range chain {
		chain[i] = Span{Trace: 1, ID: uint64(i + 1), Parent: uint64(i), Start: int64(i + 1), Dur: 2 * int64(depth-i)}
	}
	chain[0].Parent = depth
	if s := Build(chain); s.Quality.Cycles != 1 || s.Parent[0] != -1 || s.After[0] != depth || s.Parent[depth-1] != depth-2 {
		t.Errorf("quality %+v, root's end %d", s.Quality, s.After[0])
	}
}

func TestIDLikeKeysAreDroppedUnlessAskedFor(t *testing.T) {
	var data strings.Builder
	for i := range MaxValues + 2 {
		fmt.Fprintf(&data, `{"traceId":"%x","id":"1","timestamp":%d,"duration":1,"tags":{"request":"%d","zone":"a"}}`, i+1, i+1, i)
	}
	last := Attribute{Key: "request", Value: strconv.Itoa(MaxValues + 1)}
	s := must(readBytes([]byte(data.String()), Options{Keep: []Attribute{last}}))
	if want := []Attribute{last, {Key: "zone", Value: "a"}}; !slices.Equal(s.Attributes, want) || !slices.Equal(s.Quality.IDLikeKeys, []string{"request"}) {
		t.Fatalf("%d attributes, id-like keys %q", len(s.Attributes), s.Quality.IDLikeKeys)
	}
	if first, end := s.Attrs(0), s.Attrs(int32(s.Len()-1)); !slices.Equal(first, []AttrID{1}) || !slices.Equal(end, []AttrID{0, 1}) {
		t.Errorf("the first span has %v and the last %v", first, end)
	}
}

func TestSelectEqualsReadingOnlyThoseTraces(t *testing.T) {
	spans := randomSpans(seeded(5), 30)
	all := Build(spans)
	got := all.Select(func(t int) bool { return all.traceIDs[t].lo%3 == 0 })
	sameSpans(t, got, Build(slices.DeleteFunc(spans, func(s Span) bool { return s.Trace%3 != 0 })))
}
