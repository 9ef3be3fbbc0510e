// Package promql reads the part of Prometheus' language that selects series, and knows how series are named.
package promql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Selector is a metric's name and what its labels must be, as in requests_total{code=~"5..",route!="/"}.
type Selector struct {
	Name     string
	Matchers []Matcher
}

// Matcher is a condition on one label. A series without the label has the empty value.
type Matcher struct {
	Label, Operator, Value string
	pattern                *regexp.Regexp
}

var (
	selectorForm = regexp.MustCompile(`^([A-Za-z_:][\w:.]*)\s*(?:\{(.*)\})?$`)
	matcherForm  = regexp.MustCompile(`^([A-Za-z_][\w.]*)\s*(=~|!~|!=|=)\s*` +
		`("(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`" + `)\s*(?:,\s*|$)`)
)

// Parse reads a selector.
func Parse(text string) (Selector, error) {
	m := selectorForm.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return Selector{}, errors.New(`write metric(NAME) or metric(NAME{label="value"}), with no function or range; ` +
			"the series that match are added up")
	}
	s := Selector{Name: m[1]}
	for rest := strings.TrimSpace(m[2]); rest != ""; {
		found := matcherForm.FindStringSubmatch(rest)
		if found == nil {
			return Selector{}, fmt.Errorf(`%s is no matcher; write label="value", with =, !=, =~ or !~, and commas between`,
				rest)
		}
		matcher, err := newMatcher(found[1], found[2], found[3])
		if err != nil {
			return Selector{}, err
		}
		s.Matchers, rest = append(s.Matchers, matcher), rest[len(found[0]):]
	}
	return s, nil
}

func newMatcher(label, operator, quoted string) (m Matcher, err error) {
	m = Matcher{Label: label, Operator: operator, Value: quoted[1 : len(quoted)-1]}
	if quoted[0] == '"' {
		if m.Value, err = strconv.Unquote(quoted); err != nil {
			return m, fmt.Errorf(`%s has a bad escape; write a backslash as \\`, quoted)
		}
	}
	if !strings.HasSuffix(operator, "~") {
		m.Value = Canonical(label, m.Value)
		return m, nil
	}
	if _, err = regexp.Compile(m.Value); err == nil { // alone, so that it cannot close the group around it
		m.pattern, err = regexp.Compile("^(?s:" + m.Value + ")$")
	}
	if err != nil {
		return m, fmt.Errorf("the label %s: %w", label, err)
	}
	return m, nil
}

// Matches reports whether a label's value will do. A pattern must match all of it.
func (m Matcher) Matches(value string) bool {
	is := value == m.Value
	if m.pattern != nil {
		is = m.pattern.MatchString(value)
	}
	return is != strings.HasPrefix(m.Operator, "!")
}

// Matches reports whether the labels of a series will do.
func (s Selector) Matches(label func(name string) string) bool {
	return !slices.ContainsFunc(s.Matchers, func(m Matcher) bool { return !m.Matches(label(m.Label)) })
}

// String is the one spelling of all selectors that differ only in spaces, quotes and order.
func (s Selector) String() string {
	if len(s.Matchers) == 0 {
		return s.Name
	}
	var matchers []string
	for _, m := range s.Matchers {
		matchers = append(matchers, m.Label+m.Operator+strconv.Quote(m.Value))
	}
	slices.Sort(matchers)
	return s.Name + "{" + strings.Join(matchers, ",") + "}"
}
