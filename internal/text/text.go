// Package text keeps users' words as words, in a terminal, Markdown, CSV or a shell command.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Safe spells out whatever could steer a terminal or break a line: control characters,
// direction overrides and bytes that are not UTF-8.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case size == 1 && (r == utf8.RuneError || steers(r)):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case steers(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

func steers(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// SafeLines is Safe for text of several lines; prefix goes before each line but the first.
func SafeLines(s, prefix string) string {
	lines := strings.Split(strings.TrimRight(s, "\r\n"), "\n")
	for i, line := range lines {
		lines[i] = Safe(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return strings.Join(lines, "\n"+prefix)
}

// Clip shortens s to at most width columns, ending it with an ellipsis if it was longer.
func Clip(s string, width int) string { return runewidth.Truncate(s, width, "…") }

var markdownMark = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#!$@]|://|www\\.")

// Markdown escapes s for a paragraph or a table cell, so that it makes no markup, link or mention.
func Markdown(s string) string {
	return markdownMark.ReplaceAllStringFunc(Safe(s), func(mark string) string {
		switch mark {
		case "www.":
			return `www\.`
		case "@":
			return "@&#8203;"
		}
		return `\` + mark
	})
}

// Cell keeps a spreadsheet from taking s for a formula. The CSV writer still does the quoting.
func Cell(s string) string {
	s = Safe(s)
	if t := strings.TrimLeft(s, " "); t != "" && strings.ContainsRune("=+-@", rune(t[0])) {
		return "'" + s
	}
	return s
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Shell joins words into a command that a POSIX shell splits back into the same words.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// List joins up to limit names with commas and counts the rest.
func List(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
