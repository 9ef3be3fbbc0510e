package promql

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// The suffixes and labels of a histogram's and a summary's series.
const (
	Bucket     = "_bucket"
	Sum        = "_sum"
	Count      = "_count"
	UpperBound = "le"
	Quantile   = "quantile"
)

// Canonical spells the numbers of buckets and quantiles in one way, since clients write 1 or 1.0.
func Canonical(label, value string) string {
	if x, err := strconv.ParseFloat(value, 64); err == nil && (label == UpperBound || label == Quantile) {
		return fmt.Sprint(x)
	}
	return value
}

// Family is the name that the series of one histogram or summary share.
func Family(name string) string {
	for _, suffix := range []string{Bucket, Sum, Count} {
		if family, is := strings.CutSuffix(name, suffix); is {
			return family
		}
	}
	return name
}

// unitWord is the word in which a name states its unit, if it does.
func unitWord(name string) string {
	for _, suffix := range []string{"_total", Sum, Bucket, "_max"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name[strings.LastIndexAny(name, "_.:")+1:]
}

var timeUnits = map[string]time.Duration{
	"seconds": time.Second, "milliseconds": time.Millisecond, "ms": time.Millisecond,
	"microseconds": time.Microsecond, "nanoseconds": time.Nanosecond,
}

// TimeUnit is the time that a value of 1 stands for, by the name's suffix, or zero.
func TimeUnit(name string) time.Duration { return timeUnits[unitWord(name)] }

// InBytes reports whether the name's suffix says that its values are bytes.
func InBytes(name string) bool { return unitWord(name) == "bytes" }

// InPercent reports whether the name's suffix says that its values run to 100, and not to 1.
func InPercent(name string) bool { return strings.HasPrefix(unitWord(name), "percent") }
