package redact

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTextBlanksEveryByteOfEverySecretAndNoOther(t *testing.T) {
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
			text := word(random.IntN(60))
			want := []byte(text)
			for i := range text {
				for _, secret := range secrets {
					if strings.HasPrefix(text[i:], secret) {
						copy(want[i:], strings.Repeat(" ", len(secret)))
					}
				}
			}
			if got := set.Text(text); !slices.Equal(strings.Fields(strings.ReplaceAll(got, Mark, " ")), strings.Fields(string(want))) {
				t.Fatalf("%q without %q is %q, want %q", text, secrets, got, want)
			}
		}
	}
}

func TestNoSecretIsForgottenHoweverManyThereAre(t *testing.T) {
	var set Set
	const many = mostExact + 1000
	for n := range many {
		set.Add("token-" + strconv.Itoa(1e7+n))
	}
	for n, want := range map[int]string{0: Mark, many - 1: Mark, many: "token-" + strconv.Itoa(1e7+many)} {
		if got := set.Text("token-" + strconv.Itoa(1e7+n)); got != want {
			t.Errorf("number %d gives %q", n, got)
		}
	}
}

func TestDigestsPassOnOnlySecretsThatAreTooLongToGuess(t *testing.T) {
	var shard, merge Set
	shard.KeepDigests()
	shard.Add("a long token 0123456789")
	shard.AddPassword("hunter2")
	merge.AddDigests(shard.Digests())
	if got := merge.Text("?t=a+long+token+0123456789&p=hunter2"); got != "?t=[redacted]&p=hunter2" || strings.Contains(string(shard.Digests()), "long") {
		t.Errorf("got %q from %q", got, shard.Digests())
	}
}
