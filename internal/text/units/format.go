package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Number prints three significant digits, and every digit before the point.
func Number(x float64) string {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	decimals := max(0, 2-int(math.Floor(math.Log10(math.Abs(x)))))
	s := strconv.FormatFloat(x, 'f', decimals, 64)
	if decimals > 0 {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

// Duration prints 950µs, 12.3ms or 1.5s, in a form that ParseDuration reads.
func Duration(d time.Duration) string {
	ns := float64(d)
	switch size := math.Abs(ns); {
	case d == 0:
		return "0s"
	case size < 999.5:
		return Number(ns) + "ns"
	case size < 999.5e3:
		return Number(ns/1e3) + "µs"
	case size < 999.5e6:
		return Number(ns/1e6) + "ms"
	}
	return Number(ns/1e9) + "s"
}

// Size prints bytes in powers of 1024: 640B, 24M, 1.5G.
func Size(bytes int64) string {
	x, unit := float64(bytes), 0
	for math.Abs(x) >= 1024 && unit < 4 {
		x /= 1024
		unit++
	}
	return Number(x) + "BKMGT"[unit:unit+1]
}

// Percent prints a fraction as a percentage: 0.05 is 5%. A CPU quota in cores prints the same way.
func Percent(share float64) string { return Number(share*100) + "%" }

// Count prints a whole number with thousands separators.
func Count[N int | int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Counted prints a count with its noun, which takes an s unless there is one.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}

// Change prints a fraction as a percentage with its sign.
func Change(change float64) string {
	if change < 0 {
		return "-" + Percent(-change)
	}
	return "+" + Percent(math.Abs(change))
}

// Confidence prints a level to the first digit that tells it from 100%, rounded down.
func Confidence(level float64) string {
	digits := max(0, int(math.Ceil(-math.Log10((1-level)*100)-1e-9)))
	scale := math.Pow10(digits)
	return strconv.FormatFloat(math.Floor(level*100*scale+1e-6)/scale, 'f', digits, 64) + "%"
}

// Interval prints the bounds of a change. Of a gross one whose upper bound says nothing, it gives the lower as a multiple.
func Interval(low, high float64) string {
	if low >= 1 && high+1 > 3*(low+1) {
		return fmt.Sprintf("at least %s times", strconv.FormatFloat(math.Floor(10*(low+1))/10, 'f', -1, 64))
	}
	return Change(low) + " to " + Change(high)
}
