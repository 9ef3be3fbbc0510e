package text

import (
	"os/exec"
	"strings"
	"testing"
)

func TestUsersTextStaysText(t *testing.T) {
	for _, c := range [][2]string{
		{Safe("a\x1b[2Jb\r\n\xff\u202e\u0085é"), `a\x1b[2Jb\x0d\n\xff\u202e\u0085é`},
		{SafeLines("a\r\n\tb\x07\n", "| "), "a\n|     b\\x07"},
		{Markdown("a|b <img> [x](http://y) `z`"), "a\\|b \\<img\\> \\[x\\](http\\://y) \\`z\\`"},
		{Cell("=1+1"), "'=1+1"}, {Cell(" @x"), "' @x"}, {Cell("a=b"), "a=b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestShellWordsSurviveAShell(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$(false)", "*", "~", "a\nb"}
	out, err := exec.Command("sh", "-c", "printf '%s|' "+Shell(words...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestNearestSuggestsOnlyPlausibleSlips(t *testing.T) {
	for word, want := range map[string]string{"duraton": "duration", "Warm-Up": "warmup", "rtae": "rate", "banana": "", "x": ""} {
		if got := Nearest(word, []string{"rate", "duration", "warmup"}); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestTableAlignsWideAndColouredCells(t *testing.T) {
	red := Style(true).Bad("x")
	if got, want := Table(" ", "lr", [][]string{{"日本", "1"}, {red, "100"}}), " 日本    1\n "+red+"     100\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
