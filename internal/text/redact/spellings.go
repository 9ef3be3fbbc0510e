package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var (
	percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)
	// What JavaScript's encodeURIComponent leaves alone, and Go does not.
	subDelimiters = strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")
)

// spellings is a secret as it is, line by line, and as the usual encoders of URLs and JSON write it.
func spellings(secret string) []string {
	query := url.QueryEscape(secret)
	if query == secret {
		return []string{secret}
	}
	strict := strings.ReplaceAll(query, "+", "%20")
	forHTML, _ := json.Marshal(secret)
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(secret) // a string always encodes
	plain := b.String()[1 : b.Len()-2]
	return append(strings.Split(secret, "\n"), secret,
		query, strict, url.PathEscape(secret), url.UserPassword("", secret).String()[1:],
		subDelimiters.Replace(strict), strings.ReplaceAll(strict, "%2F", "/"), percentEscape.ReplaceAllStringFunc(query, strings.ToLower),
		string(forHTML[1:len(forHTML)-1]), plain, inASCII(plain), strings.ReplaceAll(inASCII(plain), "/", `\/`))
}

func inASCII(s string) string {
	var b strings.Builder
	for _, unit := range utf16.Encode([]rune(s)) {
		if unit < utf8.RuneSelf {
			b.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// inBase64 is how a secret shows in the base64 of a longer text, as in Basic authentication. That
// depends on its offset, and the characters that it shares with its neighbours are left out.
func inBase64(secret string) (forms []string) {
	const telling = 6 // characters; fewer would match by chance
	for offset := range 3 {
		all := base64.StdEncoding.EncodeToString(append(make([]byte, offset), secret...))
		from, to := (offset*8+5)/6, (offset+len(secret))*8/6
		if to-from >= telling {
			forms = append(forms, all[from:to], all[from:])
		}
	}
	return forms
}
