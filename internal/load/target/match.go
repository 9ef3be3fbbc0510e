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
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// matcher is a compiled Match. Its errors quote neither the reply nor a filled-in value.
type matcher struct {
	status   []int
	contains *fill.Template
	regexp   *regexp.Regexp
	fields   []fieldMatch
	absent   []*jsonPath
}

type fieldMatch struct {
	path *jsonPath
	want fill.Template
}

func (b *builder) matcher(path string, spec schema.Match, kind statuses) matcher {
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
		p := b.jsonPath(path+".absent", source)
		p.anywhere, m.absent = true, append(m.absent, p)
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
	return m.asksFor() || len(m.absent) > 0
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
	if len(m.absent) > 0 && (r.notJSON || r.broken || !r.known) {
		return errNotJSON
	}
	if err := m.checkAbsent(r); err != nil {
		return err
	}
	for i := range m.fields {
		f := &m.fields[i]
		got, quoted, err := f.path.value(r)
		if err != nil {
			return err
		}
		if want := f.want.Fill(v); got != want && (quoted || !sameNumber(got, want)) {
			return fmt.Errorf("%s has another value", f.path.text)
		}
	}
	return nil
}

func (m *matcher) checkAbsent(r *reply) error {
	for _, path := range m.absent {
		if len(r.values[path.slot]) > 0 {
			return fmt.Errorf("the body has %s", path.text)
		}
	}
	return nil
}

// asksFor reports whether it wants something of a body, and not only that something be missing.
func (m *matcher) asksFor() bool { return m.contains != nil || m.regexp != nil || len(m.fields) > 0 }

// sameNumber takes 2.50 for 2.5. Integers are left to compare as text: a float would round long ones.
func sameNumber(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return errA == nil && errB == nil && x == y && strings.ContainsAny(a+b, ".eE")
}
