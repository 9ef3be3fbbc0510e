package decode

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/perfcage/perfcage/internal/system/relay/names"
)

const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

// A conversation is the turns of a connection, each marked > for the caller or < for the callee. The first is at
// second 1, the next at 2, and so on. Its calls are written as describe does.
type conversation struct{ turns, calls []string }

func describe(c Call) string {
	s := fmt.Sprintf("%s %s %d-%d", c.Protocol, c.Name, c.Start.Unix(), c.End.Unix())
	if c.Failed {
		s += " failed"
	}
	if fmt.Sprintf("00-%x-%x-01", c.TraceID, c.ParentID) == traceparent {
		s += " traced"
	}
	return s
}

// play feeds the turns in reads of the sizes that size gives, and has the callee close.
func play(turns []string, size func() int) (calls []Call) {
	c := New(1, time.Unix(0, 0), &names.Table{}, func(call Call) { calls = append(calls, call) })
	c.Dialed(time.Unix(0, 0))
	for i, turn := range turns {
		feed := c.FromCallee
		if turn[0] == '>' {
			feed = c.FromCaller
		}
		for b := []byte(turn[1:]); len(b) > 0; {
			n := min(len(b), size())
			feed(b[:n], time.Unix(int64(i+1), 0))
			clear(b[:n]) // as the relay reuses its buffer
			b = b[n:]
		}
	}
	c.Close(time.Unix(int64(len(turns)+1), 0), true)
	return calls
}

func whole() int { return 1 << 30 }

// check plays each conversation whole, split at random, and damaged at random.
func check(t *testing.T, conversations map[string]conversation) {
	for name, c := range conversations {
		t.Run(name, func(t *testing.T) {
			calls := play(c.turns, whole)
			var got []string
			for _, call := range calls {
				got = append(got, describe(call))
			}
			if !slices.Equal(got, c.calls) {
				t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.calls, "\n"))
			}
			for seed := range uint64(26) {
				random := rand.New(rand.NewPCG(seed, 0))
				size := func() int { return 1 + random.IntN(1<<(seed%13)) }
				if split := play(c.turns, size); !reflect.DeepEqual(split, calls) {
					t.Fatalf("split by seed %d:\n%+v\nwhole:\n%+v", seed, split, calls)
				}
				damaged, at := slices.Clone(c.turns), random.IntN(len(c.turns))
				turn := []byte(damaged[at])
				turn[1+random.IntN(len(turn)-1)] = byte(random.Uint32())
				damaged[at] = string(turn)
				if all := play(damaged, size); !all[0].Connect || slices.ContainsFunc(all[1:], func(c Call) bool { return c.Connect }) {
					t.Fatalf("damaged by seed %d, it has not one opening: %+v", seed, all)
				}
			}
		})
	}
}

func TestWhatIsNotDecodedIsCountedInRoundTrips(t *testing.T) {
	check(t, map[string]conversation{
		"short turns": {
			[]string{">a", ">b", "<c", "<d", ">e", "<f", ">g"},
			[]string{"tcp connect 0-0", "tcp round trip 1-4", "tcp round trip 5-6", "tcp round trip 7-8 failed"},
		},
		"a banner is none": {
			[]string{"<220 ready\r\n", ">EHLO x\r\n", "<250 ok\r\n"},
			[]string{"tcp connect 0-0", "tcp round trip 2-3"},
		},
		"nor is the end of TLS": {
			[]string{">\x16\x03\x01hello", "<\x16\x03\x03hello", ">\x17\x03\x03close"},
			[]string{"tls connect 0-0", "tls round trip 1-2"},
		},
		"memcached is not Redis": {
			[]string{">get a\r\n", "<END\r\n", ">get b\r\n", "<END\r\n"},
			[]string{"tcp connect 0-0", "tcp round trip 1-2", "tcp round trip 3-4"},
		},
		"headers over the limit": {
			[]string{">GET / HTTP/1.1\r\nA: " + strings.Repeat("a", maxHeaders) + "\r\n\r\n", "<HTTP/1.1 204 No\r\n\r\n"},
			[]string{"tcp connect 0-0", "tcp round trip 1-2"},
		},
	})
}

func TestALostDecoderLosesNoBytes(t *testing.T) {
	request := "GET / HTTP/1.1\r\n\r\n"
	calls := play([]string{">" + strings.Repeat(request, maxInFlight+5), "<nonsense"}, whole)
	if len(calls) != 2 || calls[1].Sent != int64(len(request)*(maxInFlight+5)) || calls[1].Received != int64(len("nonsense")) {
		t.Errorf("%d calls, the last %+v", len(calls), calls[len(calls)-1])
	}
}

func TestLargeMessagesAreNotHeld(t *testing.T) {
	const size = 64 << 20
	for protocol, turns := range map[string][]string{
		HTTP:       {fmt.Sprintf("PUT / HTTP/1.1\r\nContent-Length: %d\r\n\r\n", size)},
		Redis:      {fmt.Sprintf("*3\r\n$3\r\nSET\r\n$1\r\na\r\n$%d\r\n", size)},
		PostgreSQL: {pgStartup + "Q\x04\x00\x00\x04"},
	} {
		c := New(1, time.Time{}, &names.Table{}, func(Call) {})
		block := make([]byte, 64<<10)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		c.FromCaller([]byte(turns[0]), time.Unix(1, 0))
		for range size / len(block) {
			c.FromCaller(block, time.Unix(1, 0))
		}
		runtime.ReadMemStats(&after)
		if grown := after.TotalAlloc - before.TotalAlloc; grown > 1<<20 || c.protocol != protocol {
			t.Errorf("%s was read as %s, in %d bytes", protocol, c.protocol, grown)
		}
		c.Close(time.Unix(2, 0), false)
	}
}
