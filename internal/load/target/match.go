package target

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/load/fill"
)

// Match mirrors perf.Match.
type Match struct {
	Status   []int
	Contains string
	Regexp   string
	JSON     map[string]string
	Absent   []string
}

// matcher is a compiled Match. Its errors quote neither the reply nor a filled-in value.
type matcher struct {
	status   []int
	contains *fill.Template
	regexp   *regexp.Regexp
	fields   []fieldMatch
	absent   []jsonPath
}

type fieldMatch struct {
	path jsonPath
	want fill.Template
}

func (b *builder) matcher(path string, spec Match, kind statuses) matcher {
	m := matcher{status: spec.Status, regexp: b.regexp(path+".regexp", spec.Regexp)}
	for _, status := range spec.Status {
		if status < kind.lowest || status > kind.highest {
			b.problems.Add(path+".status", "%d is not a status of this protocol, which has %d to %d", status, kind.lowest, kind.highest)
		}
	}
	if spec.Contains != "" {
		m.contains = new(b.template(path+".contains", spec.Contains, fill.Plain))
	}
	for _, key := range slices.Sorted(maps.Keys(spec.JSON)) {
		at := path + ".json." + key
		m.fields = append(m.fields, fieldMatch{b.jsonPath(at, key), b.template(at, spec.JSON[key], fill.Plain)})
	}
	for _, source := range spec.Absent {
		m.absent = append(m.absent, b.jsonPath(path+".absent", source))
	}
	return m
}

func (b *builder) regexp(path, source string) *regexp.Regexp {
	if source == "" {
		return nil
	}
	re, err := regexp.Compile(source)
	if err != nil {
		b.problems.Check(path, err)
	}
	return re
}

func (m *matcher) readsBody() bool {
	return m.contains != nil || m.regexp != nil || len(m.fields) > 0 || len(m.absent) > 0
}

var (
	errLacksText = errors.New("the body lacks the expected text")
	errNoMatch   = errors.New("the body does not match the regexp")
)

func (m *matcher) checkBody(r *reply, v *fill.Values) error {
	var buffer [128]byte
	if m.contains != nil && !bytes.Contains(r.body, m.contains.Append(buffer[:0], v)) {
		return errLacksText
	}
	if m.regexp != nil && !m.regexp.Match(r.body) {
		return errNoMatch
	}
	for _, path := range m.absent {
		got, quoted, err := path.find(r.document(), r.protobuf)
		if errors.Is(err, errNotJSON) {
			return err
		}
		if err == nil && (quoted || got != "null" && got != "[]") {
			return fmt.Errorf("the body has %s", path.text)
		}
	}
	for i := range m.fields {
		f := &m.fields[i]
		got, quoted, err := f.path.find(r.document(), r.protobuf)
		if err != nil {
			return err
		}
		if want := f.want.Fill(v); got != want && (quoted || !sameNumber(got, want)) {
			return fmt.Errorf("%s has another value", f.path.text)
		}
	}
	return nil
}

// sameNumber takes 2.50 for 2.5. Integers are left to compare as text: a float would round long ones.
func sameNumber(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return errA == nil && errB == nil && x == y && strings.ContainsAny(a+b, ".eE")
}

// Capture mirrors perf.Capture.
type Capture struct {
	JSON   string
	Header string
	Cookie string
	Regexp string
}

// capturer takes one value from a reply.
type capturer struct {
	name string
	slot int // in Values.Vars
	take func(*reply) (string, error)
	hide func(string) // told each value, if they are credentials; else nil
	link linkUse
}

func (b *builder) capture(path string, spec Capture) func(*reply) (string, error) {
	set := slices.DeleteFunc([]string{spec.JSON, spec.Header, spec.Cookie, spec.Regexp}, func(s string) bool { return s == "" })
	switch {
	case len(set) != 1:
		b.problems.Add(path, "needs exactly one of json, header, cookie and regexp")
		return nil
	case spec.JSON != "":
		return b.jsonPath(path+".json", spec.JSON).capture
	case spec.Header != "":
		return func(r *reply) (string, error) {
			if values := r.headers.Values(spec.Header); len(values) > 0 {
				return values[0], nil
			}
			return "", fmt.Errorf("the reply has no header %s", spec.Header)
		}
	case spec.Cookie != "":
		return func(r *reply) (string, error) { return cookie(r, spec.Cookie) }
	}
	re := b.regexp(path+".regexp", spec.Regexp)
	return func(r *reply) (string, error) {
		if groups := re.FindSubmatch(r.body); groups != nil {
			return r.decodeEntities(string(groups[min(1, len(groups)-1)])), nil
		}
		return "", errNoMatch
	}
}

// cookie returns the last value that the reply gives a cookie, as a browser would keep it.
func cookie(r *reply, name string) (string, error) {
	for _, line := range slices.Backward(slices.Concat(r.earlierCookies, r.headers.Values("Set-Cookie"))) {
		if c := parseCookie(line); c != nil && c.Name == name {
			return c.Value, nil
		}
	}
	return "", fmt.Errorf("the reply sets no cookie %s", name)
}
