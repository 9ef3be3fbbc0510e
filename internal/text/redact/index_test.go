package redact

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTextBlanksWhatALongestFirstReplacerWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	word := func(n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = "ab"[random.IntN(2)]
		}
		return string(b)
	}
	for range 50 {
		var set Set
		var secrets []string
		for range 6 {
			secrets = append(secrets, word(shortest+random.IntN(4)))
			set.Add(secrets[len(secrets)-1])
			slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
			var pairs []string
			for _, secret := range secrets {
				pairs = append(pairs, secret, Mark)
			}
			text := word(random.IntN(60))
			if got, want := set.Text(text), strings.NewReplacer(pairs...).Replace(text); got != want {
				t.Fatalf("%q without %q is %q, want %q", text, secrets, got, want)
			}
		}
	}
}
