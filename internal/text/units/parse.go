// Package units reads quantities as people type them and prints them as people read them.
// A parse error quotes the text and says how to write it; the caller adds where it stood.
package units

import (
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var quantity = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)[\s\x{a0}\x{202f}]*([^\d.,+-]*)$`)

// split separates a plain decimal number from its unit, which it returns in lower case.
func split(text string) (number, unit string, ok bool) {
	m := quantity.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return "", "", false
	}
	return m[1], strings.ToLower(m[2]), true
}

// scale multiplies a number from split, rounding once, so that 99.9 percent is the float nearest 0.999.
func scale(number string, mul, div int64) float64 {
	r, _ := new(big.Rat).SetString(number)
	f, _ := r.Mul(r, big.NewRat(mul, div)).Float64()
	return f
}

func refuse(text, what, examples string) error {
	switch {
	case strings.HasPrefix(strings.TrimSpace(text), "-"):
		return fmt.Errorf("%q is negative; write %s", text, examples)
	case strings.Contains(text, ","):
		return fmt.Errorf("%q has a comma, which could mark decimals or thousands; write %s", text, examples)
	}
	return fmt.Errorf("%q is not %s; write %s", text, what, examples)
}

// A bare CPU figure above this is more likely a percentage that lost its sign than a count of cores.
const maxBareCores = 16

// ParseCPU reads a quota, in cores: 2, 200%, 2000m or "2 cores".
func ParseCPU(text string) (float64, error) {
	number, unit, ok := split(text)
	div := map[string]int64{"": 1, "core": 1, "cores": 1, "cpu": 1, "cpus": 1, "%": 100, "m": 1000}[unit]
	if !ok || div == 0 {
		return 0, refuse(text, "a CPU quota", "200%, 2 or 2000m")
	}
	cores := scale(number, 1, div)
	if unit == "" && cores > maxBareCores {
		return 0, fmt.Errorf("%q is missing a unit; write %[2]s%% (percent of a core), %[2]sm (millicores) or %[2]s cores", text, number)
	}
	if cores == 0 {
		return 0, fmt.Errorf("%q is no CPU at all; the quota must be above zero", text)
	}
	return cores, nil
}

// ParseSize reads bytes: 512M, 512m, 512MB, 512Mi and 512MiB are all 512 x 1024 x 1024.
// A bare number is bytes, and is refused below one MiB, where it has more likely lost its unit.
func ParseSize(text string) (int64, error) {
	number, unit, ok := split(text)
	letter := strings.TrimSuffix(strings.TrimSuffix(unit, "b"), "i")
	shift, known := map[string]int{"": 0, "k": 10, "m": 20, "g": 30, "t": 40}[letter]
	if !ok || !known || (letter == "" && strings.Contains(unit, "i")) {
		return 0, refuse(text, "a size", "512M or 2G")
	}
	bytes := scale(number, 1<<shift, 1)
	switch {
	case unit == "" && bytes < 1<<20:
		return 0, fmt.Errorf("%q is missing a unit; write %[2]sM, or %[2]sB for bytes", text, number)
	case bytes >= 1<<60:
		return 0, fmt.Errorf("%q is too large a size", text)
	case bytes < 1:
		return 0, fmt.Errorf("%q is no size at all; it must be above zero", text)
	}
	return int64(bytes), nil
}

var timeUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "µs": time.Microsecond, "μs": time.Microsecond,
	"ms": time.Millisecond, "msec": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
}

// ParseDuration reads 80ms, "80 ms", 1.5s, "2 min" or 1m30s. Only zero needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	number, unit, ok := split(text)
	if ok && unit == "" && scale(number, 1, 1) != 0 {
		return 0, fmt.Errorf("%q is missing a unit; write %[2]sms or %[2]ss", text, number)
	}
	if ok && timeUnits[unit] != 0 {
		ns := math.Round(scale(number, int64(timeUnits[unit]), 1))
		if ns >= 1<<62 {
			return 0, fmt.Errorf("%q is too long a time", text)
		}
		return time.Duration(ns), nil
	}
	d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
	if err != nil || d < 0 {
		return 0, refuse(text, "a duration", "80ms, 15s or 2m")
	}
	return d, nil
}

// ParseShare reads a percentage as a fraction: 5% is 0.05. Only zero needs no sign.
func ParseShare(text string) (float64, error) {
	number, unit, ok := split(text)
	if !ok || (unit != "%" && unit != "") {
		return 0, refuse(text, "a percentage", "5% or 0.1%")
	}
	share := scale(number, 1, 100)
	if unit == "" && share != 0 {
		return 0, fmt.Errorf("%q is missing a unit; write it as a percentage, such as %s%%", text, number)
	}
	return share, nil
}

// ParseRate reads operations per second: 200, 200/s, "200 rps" or 12000/min.
func ParseRate(text string) (float64, error) {
	number, unit, ok := split(text)
	div := map[string]int64{
		"": 1, "/s": 1, "/sec": 1, "rps": 1, "qps": 1, "req/s": 1, "op/s": 1, "ops/s": 1, "/m": 60, "/min": 60, "/h": 3600,
	}[strings.ReplaceAll(unit, " ", "")]
	if !ok || div == 0 {
		return 0, refuse(text, "a rate", "200/s")
	}
	return scale(number, 1, div), nil
}

// ParseNumber reads a plain decimal number that is not negative.
func ParseNumber(text string) (float64, error) {
	number, unit, ok := split(text)
	if !ok || unit != "" {
		return 0, refuse(text, "a plain number", "3 or 2.5")
	}
	return scale(number, 1, 1), nil
}

// ParseMultiplier reads an SLO multiplier: 5, 2.5 or 5x.
func ParseMultiplier(text string) (float64, error) {
	x, err := ParseNumber(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "x"))
	if err != nil || x == 0 || math.IsInf(x, 0) {
		return 0, fmt.Errorf("%q is not a multiplier; write a number above zero, such as 1 or 5", text)
	}
	return x, nil
}

// ParseSwitch reads on or off in the usual spellings. Empty is off.
func ParseSwitch(text string) (bool, error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); word {
	case "yes", "on":
		return true, nil
	case "no", "off", "":
		return false, nil
	default:
		on, err := strconv.ParseBool(word)
		if err != nil {
			return false, fmt.Errorf("%q is neither on nor off; write 1 or 0", text)
		}
		return on, nil
	}
}
