package text

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

func TestGuardBreaksCommandsHoweverTheyArrive(t *testing.T) {
	for in, want := range map[string]string{
		"::error::x":                       `:\:error::x`,
		"a\n \t::stop-commands::x":         "a\n \t:\\:stop-commands::x",
		"a\r::error::x":                    "a\r:\\:error::x",
		"\u00a0\u200b:\u200d:error::x":     "\u00a0\u200b:\u200d\\:error::x",
		"at ###[error]x #\x00#[group]":     "at ###\\[error]x #\x00#\\[group]",
		"a ##vso[task.x]b ##teamcity[c]":   `a ##vso\[task.x]b ##teamcity\[c]`,
		"  std::vector ::f [::1]:80 ## [a": "  std::vector ::f [::1]:80 ## [a",
		"名::f":                             "名::f",
	} {
		var pieces strings.Builder
		w := Guard(&pieces)
		for _, c := range []byte(in) {
			_, _ = w.Write([]byte{c})
		}
		if got := Guarded(in); got != want || pieces.String() != want || Guarded(got) != got {
			t.Errorf("%q is %q, and %q byte by byte; want %q", in, got, pieces.String(), want)
		}
	}
}

func TestGuardedJSONKeepsItsValues(t *testing.T) {
	const value = "::a::\n##[b] \\##vso[c] #\u200b#[d]"
	var b strings.Builder
	var got string
	if err := json.NewEncoder(GuardJSON(Guard(&b))).Encode(value); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(b.String()), &got); err != nil || got != value || strings.Contains(b.String(), "[") {
		t.Errorf("%s reads as %q: %v", &b, got, err)
	}
}

func TestOurOwnCommandsPassOnALineOfTheirOwn(t *testing.T) {
	var b strings.Builder
	w := Guard(&b)
	_, _ = io.WriteString(w, "unfinished")
	_ = WriteCommands(w, "::error::ours\n")
	_, _ = io.WriteString(w, "::error::theirs")
	if want := "unfinished\n::error::ours\n:\\:error::theirs"; b.String() != want {
		t.Errorf("got %q, want %q", &b, want)
	}
}
