package from

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text/redact"
)

// telling is the length from which two equal values are not equal by chance.
const telling = 8

// A concealer replaces credentials by captures where an earlier reply gave them, or else by variables.
type concealer struct {
	*draft
	variables, captures names
	marks               map[pair]string   // by the name and value that they replace
	secrets             map[string]string // the marks of telling values
	offered             map[string]*offer // by value, from the replies so far
}

func conceal(d *draft) {
	c := &concealer{draft: d, captures: names{"seq": true}, marks: map[pair]string{}, secrets: map[string]string{}, offered: map[string]*offer{},
		variables: names{"PWD": true}} // every shell sets it, so its absence would not be noticed
	for name := range d.holds {
		c.variables[name] = true
	}
	for _, r := range d.requests {
		c.request(r)
		for _, o := range slices.Backward(r.offers) {
			// A reply that merely lists a token does not take it from the one that gave it.
			if known := c.offered[o.value]; known == nil || !known.token || o.token || slices.Contains(r.offers, known) {
				c.offered[o.value] = o
			}
		}
	}
	c.echoes()
}

func (c *concealer) request(r *request) {
	r.url = c.address(r.url)
	for i, h := range r.headers {
		r.headers[i].value = c.header(h)
	}
	for i, p := range r.parts {
		if p.file == "" {
			r.parts[i].value = c.field(p.name, p.value, secretField(p.name))
		}
	}
	switch {
	case startsAsJSON.MatchString(r.body):
		r.body = c.json(r.body)
	case r.mediaType() == formType:
		r.body = c.query(r.body, secretField)
	default:
		r.body = c.prose(r.body)
	}
}

// echoes replaces known secrets where no name gives them away, as in a path.
func (c *concealer) echoes() {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	for _, r := range c.requests {
		var swaps []string
		for _, secret := range slices.SortedFunc(maps.Keys(c.secrets), longestFirst) {
			swaps = append(swaps, secret, c.secrets[secret], url.QueryEscape(secret), c.secrets[secret])
		}
		replacer := strings.NewReplacer(swaps...)
		swap := func(s *string) { *s = outsideMarks(*s, replacer.Replace) }
		swap(&r.url)
		swap(&r.body)
		for i := range r.headers {
			swap(&r.headers[i].value)
		}
		for i := range r.parts {
			swap(&r.parts[i].value)
		}
		for _, o := range r.offers { // a capture serves only the requests after its own
			if o.variable != "" {
				c.secrets[o.value] = c.capture(o)
			}
		}
	}
}

func outsideMarks(s string, change func(string) string) string {
	var b strings.Builder
	at := 0
	for _, m := range mark.FindAllStringIndex(s, -1) {
		b.WriteString(change(s[at:m[0]]) + s[m[0]:m[1]])
		at = m[1]
	}
	return b.String() + change(s[at:])
}

var (
	// These are not secrets in a log, but they are as short-lived as a session.
	antiForgery = regexp.MustCompile(`(?i)csrf|xsrf|nonce$|^_*viewstate$|^_*eventvalidation$|^(otp|code_verifier|client_assertion|SAMLResponse)$`)
	camelHump   = regexp.MustCompile(`([a-z])([A-Z])`)
)

func secretName(name string) bool  { return redact.Name(name) || antiForgery.MatchString(name) }
func secretField(name string) bool { return redact.InData(name) || antiForgery.MatchString(name) }

// unnamed describes the secrets that have no name of their own in a request.
var unnamed = map[string]string{
	"token": "the token, without a word such as Bearer", "basic_auth": "user:password in base64",
	"api_user": "the user's name", "api_password": "the user's password",
}

// hide returns the mark that stands for a secret.
func (c *concealer) hide(name, value string) string {
	if value == "" || mark.MatchString(value) && len(mark.ReplaceAllString(value, "")) < telling {
		return value
	}
	if o := c.offered[value]; o != nil && len(value) >= telling {
		return c.capture(o)
	}
	if known := cmp.Or(c.secrets[value], c.marks[pair{name, value}]); known != "" {
		return known
	}
	made := c.env(c.variables.unique(variableName(name)), cmp.Or(unnamed[name], "the value of "+name))
	c.marks[pair{name, value}] = made
	if len(value) >= telling && !redact.Ordinary(value) {
		c.secrets[value] = made
	}
	return made
}

func variableName(name string) string {
	variable := strings.TrimPrefix(strings.ToUpper(slug(camelHump.ReplaceAllString(name, "${1}_$2"))), "X_")
	if variable == "" || variable[0] <= '9' {
		return strings.TrimSuffix("SECRET_"+variable, "_")
	}
	return variable
}

func (c *concealer) capture(o *offer) string {
	if o.variable == "" {
		name := slug(o.name)
		if name == "" || name[0] <= '9' {
			name = "value" + name
		}
		o.variable = c.captures.unique(name)
	}
	return ref("var." + o.variable)
}

// field conceals one decoded value.
func (c *concealer) field(name, value string, secret bool) string {
	switch o := c.offered[value]; {
	case secret && value != "true" && value != "false":
		return c.hide(name, value)
	case o != nil && o.token:
		return c.capture(o)
	case startsAsJSON.MatchString(value):
		return c.json(value)
	}
	return c.prose(value)
}

var (
	authScheme = regexp.MustCompile(`^(?i:(basic|bearer|token|api-?key|digest|oauth|jwt|bot|negotiate|ntlm) +)(.+)$`)
	urlParts   = regexp.MustCompile(`(?s)^([^/?]*//)?(?:([^/?]*)@)?([^/?]*)([^?]*)(\??)(.*)$`)
)

func (c *concealer) header(h pair) string {
	switch name, m := strings.ToLower(h.name), authScheme.FindStringSubmatch(h.value); {
	case name == "cookie":
		return c.cookies(h.value)
	case name == "referer":
		return c.address(h.value)
	case m != nil && strings.EqualFold(m[1], "basic"):
		return m[1] + " " + c.hide("basic_auth", m[2])
	case m != nil && (secretName(h.name) || strings.EqualFold(m[1], "bearer")):
		return m[1] + " " + c.hide("token", m[2])
	}
	return c.field(h.name, h.value, secretName(h.name))
}

// cookies gives each cookie a variable where there are few. A browser's dozens share one.
func (c *concealer) cookies(header string) string {
	cookies := splitCookies(header)
	if len(cookies) > 3 && !mark.MatchString(header) {
		var all []string
		for _, cookie := range cookies {
			all = append(all, cookie.name)
		}
		key := pair{"Cookie", strings.Join(slices.Sorted(slices.Values(all)), ", ")}
		if c.marks[key] == "" {
			c.marks[key] = c.env(c.variables.unique("COOKIE"), "a Cookie header with "+key.value)
		}
		return c.marks[key]
	}
	var all []string
	for _, cookie := range cookies {
		if cookie.name == "" {
			all = append(all, c.hide("cookie", cookie.value))
		} else {
			all = append(all, cookie.name+"="+c.hide("cookie "+cookie.name, cookie.value))
		}
	}
	return strings.Join(all, "; ")
}

func splitCookies(header string) (cookies []pair) {
	for cookie := range strings.SplitSeq(header, ";") {
		if name, value, ok := strings.Cut(strings.TrimSpace(cookie), "="); ok {
			cookies = append(cookies, pair{name, value})
		} else if name != "" {
			cookies = append(cookies, pair{"", name})
		}
	}
	return cookies
}

// address leaves what is no secret as it was spelt, since a server may tell spellings apart.
func (c *concealer) address(address string) string {
	address, _, _ = strings.Cut(address, "#")
	m := urlParts.FindStringSubmatch(address)
	userinfo := ""
	if m[2] != "" {
		// Some services take a key as the user's name, with any password.
		user, password, _ := strings.Cut(m[2], ":")
		userinfo = c.hide("api_user", unescaped(user, url.PathUnescape)) + ":" + c.hide("api_password", unescaped(password, url.PathUnescape)) + "@"
	}
	segments := strings.Split(m[4], "/")
	for i, segment := range segments {
		if o := c.offered[unescaped(segment, url.PathUnescape)]; o != nil && o.token {
			segments[i] = c.capture(o)
		} else {
			segments[i] = c.prose(segment)
		}
	}
	return m[1] + userinfo + m[3] + strings.Join(segments, "/") + m[5] + c.query(m[6], secretName)
}

func (c *concealer) query(query string, secret func(name string) bool) string {
	fields := strings.Split(query, "&")
	for i, field := range fields {
		spelt, value, ok := strings.Cut(field, "=")
		if !ok {
			fields[i] = c.prose(field)
			continue
		}
		name, value := unescaped(spelt, url.QueryUnescape), unescaped(value, url.QueryUnescape)
		if changed := c.field(name, value, secret(name)); changed != value {
			fields[i] = spelt + "=" + url.QueryEscape(changed)
		}
	}
	return strings.Join(fields, "&")
}

func unescaped(s string, unescape func(string) (string, error)) string {
	if plain, err := unescape(s); err == nil {
		return plain
	}
	return s
}
