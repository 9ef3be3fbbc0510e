package target

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
)

// generate returns the bodies of n operations.
func generate(t *testing.T, body string, seed, n uint64) (bodies []string) {
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		bodies = append(bodies, string(content))
	})
	s.Seed = seed
	if err := s.send(Workload{Target: HTTP{URL: root, Body: body}}, n); err != nil {
		t.Fatal(err)
	}
	return bodies
}

func TestIdsAreFreshInEachPlaceOperationAndRun(t *testing.T) {
	const body = "${gen.uuid} ${gen.uuid} ${gen.uuid(order)} ${gen.uuid(order)}"
	seen := map[uuid.UUID]bool{}
	for _, sent := range append(generate(t, body, 0, 50), generate(t, body, 0, 50)...) {
		ids := strings.Fields(sent)
		if ids[2] != ids[3] {
			t.Fatalf("one name gave two ids: %s", sent)
		}
		for _, text := range ids[:3] {
			id, err := uuid.Parse(text)
			if err != nil || id.Version() != 4 || id.Variant() != uuid.RFC4122 || seen[id] {
				t.Fatalf("%s: %v, seen %v", text, err, seen[id])
			}
			seen[id] = true
		}
	}
}

func TestNumbersAndChoicesFollowTheSeedAndAreIndependent(t *testing.T) {
	const body = "${gen.int(-1,1)} ${gen.choice(a, b, c)}"
	sent := generate(t, body, 1, 900)
	if !slices.Equal(sent[:50], generate(t, body, 1, 50)) || slices.Equal(sent[:50], generate(t, body, 2, 50)) {
		t.Error("the values do not follow the seed")
	}
	counts := map[string]int{}
	for _, pair := range sent {
		counts[pair]++
	}
	for _, pair := range []string{"-1 a", "-1 b", "-1 c", "0 a", "0 b", "0 c", "1 a", "1 b", "1 c"} {
		if n := counts[pair]; n < 65 || n > 135 || len(counts) != 9 {
			t.Fatalf("each of nine pairs should come about 100 times: %v", counts)
		}
	}
}

func TestTimeIsThatOfSending(t *testing.T) {
	before := time.Now().Truncate(time.Millisecond)
	at, err := time.Parse(time.RFC3339, generate(t, "${gen.time}", 0, 1)[0])
	if err != nil || at.Before(before) || at.After(time.Now()) {
		t.Errorf("got %v, %v", at, err)
	}
}

func TestProcessNamedGenKeepsItsReferences(t *testing.T) {
	reached := false
	s := serve(t, func(http.ResponseWriter, *http.Request) { reached = true })
	lookup := s.Lookup
	s.Lookup = func(ref string) (string, error) { return lookup(strings.Replace(ref, "gen.", "api.", 1)) }
	if err := s.send(Workload{Target: HTTP{URL: "http://${gen.addr}/${gen.uuid}"}}, 1); err != nil || !reached {
		t.Errorf("reached %v, %v", reached, err)
	}
}
