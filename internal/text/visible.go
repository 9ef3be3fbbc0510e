package text

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// terminalCodes matches colours and the other control sequences, and titles and links.
var terminalCodes = regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([A-Z]`)

// WithoutColours drops the codes that steer a terminal.
func WithoutColours(s string) string {
	if !strings.ContainsAny(s, "\x1b\u009b") {
		return s
	}
	return terminalCodes.ReplaceAllString(s, "")
}

// Invisible reports whether r shows as nothing, or as white space.
func Invisible(r rune) bool {
	return unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Visible is a name as it looks. Two that differ only in colours, in characters that do not show, in the
// kind or amount of white space, or in how their accents are composed, give the same.
func Visible(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' }) {
		name = norm.NFC.String(strings.Map(func(r rune) rune {
			if Invisible(r) && !unicode.IsSpace(r) {
				return -1
			}
			return r
		}, WithoutColours(name)))
	}
	return strings.Join(strings.Fields(name), " ")
}
