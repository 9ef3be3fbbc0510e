// Package figures turns the numbers that a load tool prints into figures, in the units of package slo.
package figures

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/artifacts"
	"github.com/perfcage/perfcage/internal/scenario/schema"
	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/slo"
)

// A Kind is a figure without its value.
type Kind struct {
	artifacts.Figure
	scale float64 // of a number as the tool prints it
}

// KindOf reads a figure's unit and direction. A unit that is no time, size or rate, such as "rows", is a plain number's.
func KindOf(name string, f schema.Figure) (Kind, error) {
	unit, scale := unitOf(strings.TrimSpace(f.Unit))
	k := Kind{artifacts.Figure{Name: name, Unit: string(unit), Higher: f.Better == schema.Higher}, scale}
	switch {
	case f.Better != "" && f.Better != schema.Lower && f.Better != schema.Higher:
		return k, fmt.Errorf("better is %s or %s, and not %q", schema.Higher, schema.Lower, f.Better)
	case f.Better == "" && (isRate(unit) || unit == slo.Count && soundsLikeARate.MatchString(name+" "+f.Unit+" "+f.Regexp+" "+f.JSON)):
		return k, errors.New("lower is better unless said, which is seldom so of a rate; add better: higher, or better: lower")
	case strings.EqualFold(f.Unit, "m"):
		return k, errors.New("m could be minutes or megabytes; write min or MB")
	}
	return k, nil
}

var (
	soundsLikeARate = regexp.MustCompile(`(?i)(\b|_)(i?ops|[rqtf]ps|[rt]pm|rate|throughput|bandwidth|speed|score|per.?sec(ond)?)(\b|_)|\w/s(ec)?\b`)
	// A rate of bits is no size, and is kept as it is printed.
	plainRate = regexp.MustCompile(`^(?i:[rqt]ps)$|(bps|b/s|bits?/s(ec)?)$`)
	withUnit  = regexp.MustCompile(`^([\d.]+)\s*(\D+)$`)
)

func isRate(unit slo.Unit) bool { return unit == slo.PerSecond || unit == slo.BytesPerSecond }

func unitOf(word string) (unit slo.Unit, scale float64) {
	if word == "" {
		return slo.Count, 1
	} else if plainRate.MatchString(word) {
		return slo.PerSecond, 1
	}
	for _, unit := range []slo.Unit{slo.Nanoseconds, slo.Bytes, slo.BytesPerSecond} {
		if scale, err := parse(unit, "1"+strings.Replace(word, "bytes", "B", 1)); err == nil {
			return unit, scale
		}
	}
	if _, period, is := strings.Cut(word, "/"); is {
		if length, err := units.ParseDuration("1" + period); err == nil && length > 0 {
			return slo.PerSecond, 1 / length.Seconds()
		}
	}
	return slo.Count, 1
}

// parse reads a number that has its unit with it.
func parse(unit slo.Unit, written string) (float64, error) {
	switch unit {
	case slo.Nanoseconds:
		d, err := units.ParseDuration(written)
		return float64(d), err
	case slo.Bytes:
		n, err := units.ParseSize(written)
		return float64(n), err
	case slo.BytesPerSecond:
		return units.ParseSizeRate(written)
	}
	return 0, errNotANumber
}

var errNotANumber = errors.New("it is not a number")

// Read is the figure with the value that a tool has printed.
func (k Kind) Read(written string) (artifacts.Figure, error) {
	f, digits, scale := k.Figure, strings.TrimSpace(written), k.scale
	if m := withUnit.FindStringSubmatch(digits); m != nil && k.Unit != string(slo.Count) {
		if unit, own := unitOf(m[2]); string(unit) == k.Unit {
			digits, scale = m[1], own
		}
	}
	number, err := strconv.ParseFloat(digits, 64)
	if f.Value = number * scale; err != nil {
		f.Value, err = parse(slo.Unit(k.Unit), written) // as of 1m30s
	}
	const longest = 40 // a part of a secret would not be redacted
	switch {
	case err == nil:
		return f, check(f.Value)
	case len(written) > longest:
		return f, errNotANumber
	}
	return f, fmt.Errorf("%q is not a number; capture its digits alone, without separators, or give the figure its unit", written)
}

// check refuses a value of which no ratio can be taken.
func check(value float64) error {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return errNotANumber
	case value < 0:
		return errors.New("it is negative")
	}
	return nil
}
