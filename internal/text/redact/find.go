package redact

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const quoted = `"[^"]*"|'[^']*'|`

var (
	// Each of these has a name and a value as its groups, and a value may hold further ones.
	named = []*regexp.Regexp{
		regexp.MustCompile(`[?&#]([\w.%\[\]-]+)=([^&#\s"']+)`),
		regexp.MustCompile(`(?:^|[\s;,"'=])([\w.-]+)=(` + quoted + `\$?\{[^{}]*\}[^\s;"']*|[^\s;"']+)`),
		regexp.MustCompile(`(?:^|\s)(--?\w[\w.-]*) +(` + quoted + `[^\s;|&<>"'-][^\s;"']*)`),
		regexp.MustCompile(`(?:^|["'=])([\w-]+): +([^"'\n]+)`),
		regexp.MustCompile(`"([\w-]+)"\s*:\s*("[^"]*")`),
	}
	passwords = []*regexp.Regexp{
		regexp.MustCompile(`://[^\s:/@]*:([^\s/?#"']+|[^\s@"'\d$\x00][^\s@"']*)@`),
		regexp.MustCompile(`https?://([\w-]{20,})@`),                           // a token in place of a user
		regexp.MustCompile(`(?:^|[\s="'])[\w.-]+:(\S+)@(?:(?:tcp|unix)?\(|/)`), // a DSN of Go's MySQL driver
		regexp.MustCompile(`(?:^|\s)(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)["']?.*https?://`),
	}
	// One with a default is not among these: the default may be the secret.
	reference = regexp.MustCompile(`^(\w+ )?(\$\{[^{}:]+(:-)?\}|\$[A-Z_][A-Z\d_]*|\$\(.*)$`)
	flag      = regexp.MustCompile(`^--?\w[\w.-]*$`)
)

// places is where the secrets in text start and end, in order.
func places(text string, isSecret func(name string) bool) (found [][2]int) {
	add := func(from, to int) {
		if to-from > 1 && strings.ContainsRune(`"'`, rune(text[from])) && text[to-1] == text[from] {
			from, to = from+1, to-1
		}
		if redactable(text[from:to]) {
			found = append(found, [2]int{from, to})
		}
	}
	for _, pattern := range passwords {
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			add(m[2], m[3])
		}
	}
	for _, pattern := range named {
		for at := 0; ; {
			m := pattern.FindStringSubmatchIndex(text[at:])
			if m == nil {
				break
			}
			// In a DSN, PWD is no folder.
			if name := text[at+m[2] : at+m[3]]; isSecret(name) || name == "PWD" {
				add(at+m[4], at+m[5])
				at += m[5]
			} else {
				at += m[4]
			}
		}
	}
	slices.SortFunc(found, func(a, b [2]int) int { return a[0] - b[0] })
	return found
}

func redactable(value string) bool {
	return value != "" && value != "true" && value != "false" && !reference.MatchString(value) && !isFile(value)
}

// Blank is a URL, a DSN or a script without its passwords and its values under secret names.
// A reference to a variable stays.
func Blank(text string) string {
	var b strings.Builder
	copied := 0
	for _, place := range places(text, Name) {
		if place[0] >= copied {
			b.WriteString(text[copied:place[0]] + Mark)
		}
		copied = max(copied, place[1])
	}
	return b.String() + text[copied:]
}

// Find is the secrets that [Blank] would take from text, but for the [Ordinary].
func Find(text string) []string { return find(text, Name) }

// Sent is [Find] for the text of a request, whose names are those of data.
func Sent(text string) []string { return find(text, InData) }

// Field is [Under] for a header, which may hold a scheme and a token, or several cookies.
func Field(name, value string) []string {
	secrets := Under(name, value)
	if scheme, token, ok := strings.Cut(value, " "); ok && Name(name) && !strings.Contains(scheme, "=") {
		secrets = append(secrets, parts(token)...)
	} else if strings.EqualFold(name, "Cookie") {
		for cookie := range strings.SplitSeq(value, ";") {
			_, token, _ := strings.Cut(cookie, "=")
			secrets = append(secrets, parts(token)...)
		}
	}
	return secrets
}

func find(text string, isSecret func(name string) bool) (secrets []string) {
	for _, place := range places(text, isSecret) {
		secrets = append(secrets, parts(text[place[0]:place[1]])...)
	}
	return secrets
}

// Under is the secrets in the value of a variable or a header: all of it if its name says so.
func Under(name, value string) []string {
	if Name(name) {
		return append(parts(value), Find(value)...)
	}
	return Find(value)
}

var scheme = regexp.MustCompile(`^(?i:basic|bearer|token|api-?key) +(\S+)$`)

// parts is a secret, and what a program may decode from it.
func parts(secret string) []string {
	all := []string{secret}
	for _, unescape := range []func(string) (string, error){url.PathUnescape, url.QueryUnescape} {
		if plain, err := unescape(secret); err == nil {
			all = append(all, plain)
		}
	}
	if m := scheme.FindStringSubmatch(secret); m != nil {
		all = append(all, m[1])
		if login, err := base64.StdEncoding.DecodeString(m[1]); err == nil {
			_, password, _ := strings.Cut(string(login), ":")
			all = append(all, password)
		}
	}
	return slices.DeleteFunc(slices.Compact(all), Ordinary)
}

// Command is [Blank] and [Find] for the words of a command, where a value may follow its flag.
func Command(words []string) (public, secrets []string) {
	for i, word := range words {
		before := words[max(i-1, 0)]
		name, value, joined := strings.Cut(word, "=")
		user, password, _ := strings.Cut(word, ":")
		switch {
		case flag.MatchString(before) && Name(before) && !strings.HasPrefix(word, "-") && redactable(word):
			public = append(public, Mark)
			secrets = append(secrets, parts(word)...)
		case joined && flag.MatchString(name) && Name(name) && redactable(value):
			public = append(public, name+"="+Mark)
			secrets = append(secrets, parts(value)...)
		case (before == "-u" || before == "--user") && strings.HasSuffix(words[0], "curl") && redactable(password):
			public = append(public, user+":"+Mark)
			secrets = append(secrets, parts(password)...)
		default:
			public = append(public, Blank(word))
			secrets = append(secrets, Find(word)...)
		}
	}
	return public, secrets
}
