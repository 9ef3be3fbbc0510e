package analyze

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestWithATimeTheErrorRateIsThatOfAllThatFollowsIt(t *testing.T) {
	burst := shop(func(since time.Duration, _ *rand.Rand) fault {
		if since >= time.Minute && since < 2*time.Minute {
			return fault{tries: 1}
		}
		return fault{}
	})
	for at, want := range map[time.Duration]string{0: "in 20% of requests (0% before)", -3 * time.Minute: "in 12% of requests (0% before)"} {
		if r := ask(t, burst, SpanOptions{At: alert.Add(at)}); !strings.Contains(r.Headline, want) {
			t.Errorf("%v after the alert: %q lacks %q", at, r.Headline, want)
		}
	}
}

func TestADeadCalleeHasItsErrorsOnItsLink(t *testing.T) {
	// Both of web's calls are named GET. The second fails without an answer once tax is dead.
	rows := func(column, cart, tax string, deadFrom int) string {
		out := "trace_id,span_id,parent_id,service,name,kind,start,duration_ms,status," + column + "\n"
		for n := range 200 {
			row := func(id, parent, service, kind string, ms int, status, peer string) {
				start := alert.Add(time.Duration(n-100)*time.Second + time.Duration(ms)*time.Millisecond).Format(time.RFC3339Nano)
				out += fmt.Sprintf("%032x,%s,%s,%s,GET,%s,%s,5,%s,%s\n", n+1, id, parent, service, kind, start, status, peer)
			}
			row("1", "", "web", "server", 0, "ok", "")
			row("2", "1", "web", "client", 1, "ok", cart)
			row("3", "2", "cart", "server", 1, "ok", "")
			if n >= deadFrom {
				row("4", "1", "web", "client", 2, "error", tax)
				continue
			}
			row("4", "1", "web", "client", 2, "ok", tax)
			row("5", "4", "tax", "server", 2, "ok", "")
		}
		return out
	}
	for name, spans := range map[string]string{
		"named as the peer":         rows("peer.service", "cart", "tax", 100),
		"named in another way":      rows("peer.service", "carts", "taxes", 100),
		"known by its address":      rows("server.address", "10.0.0.1", "10.0.0.2", 100),
		"known only by its turn":    rows("note", "", "", 100),
		"dead for all of the input": rows("peer.service", "cart", "tax", 0),
	} {
		t.Run(name, func(t *testing.T) {
			got := convert(ask(t, spans, SpanOptions{At: alert}).Links, func(l Link) string { return fmt.Sprint(l.To, " ", l.Count, l.Errors) })
			if fmt.Sprint(got) != "[cart 100 0 tax 100 100]" {
				t.Error(got)
			}
		})
	}
}
