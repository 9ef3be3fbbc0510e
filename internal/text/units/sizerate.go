package units

import (
	"math"
	"strings"
)

// SizeRate prints bytes a second as 12M/s, or if that would be under 1M, as 300K/min.
func SizeRate(perSecond float64) string {
	if math.Abs(perSecond) >= 1<<20 {
		return Size(int64(perSecond)) + "/s"
	}
	return Size(int64(math.Round(perSecond*60))) + "/min"
}

// ParseSizeRate reads a size in a time, such as 1M/min, as bytes a second.
func ParseSizeRate(text string) (float64, error) {
	size, period, _ := strings.Cut(text, "/")
	bytes, badSize := ParseSize(size)
	length, badLength := ParseDuration("1" + strings.TrimSpace(period))
	if badSize != nil || badLength != nil || strings.ContainsAny(period, "0123456789") {
		return 0, refuse(text, "a size in a time", "1M/min or 50M/h")
	}
	return float64(bytes) / length.Seconds(), nil
}
