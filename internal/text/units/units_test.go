package units

import (
	"strings"
	"testing"
	"time"
)

func accepts[T comparable](t *testing.T, parse func(string) (T, error), want T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q = %v, %v; want %v", text, got, err, want)
		}
	}
}

func refuses[T any](t *testing.T, parse func(string) (T, error), cause string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q = %v, %v; want an error with %q", text, got, err, cause)
		}
	}
}

func TestSpellingsOfOneQuantityAgree(t *testing.T) {
	accepts(t, ParseCPU, 2, "2", "200%", "2000m", " 200 % ", "2 cores", "2.0")
	accepts(t, ParseCPU, 64, "64 cores", "6400%")
	accepts(t, ParseSize, 512<<20, "512m", "512M", "512MB", "512Mi", "512MiB", "512 mb", "0.5G", "536870912")
	accepts(t, ParseDuration, 80*time.Millisecond, "80ms", "80 ms", "80\u00a0ms", "0.08s", "80000us", "80000µs", "80MS")
	accepts(t, ParseDuration, 90*time.Second, "1m30s", "1m 30s", "1.5 min", "90 seconds")
	accepts(t, ParseDuration, 0, "0", "0s")
	accepts(t, ParseShare, 0.999, "99.9%", "99.9 %")
	accepts(t, ParseRate, 200, "200", "200/s", "200 rps", "12000/min")
	accepts(t, ParseMultiplier, 5, "5", "5x", "5.0")
	accepts(t, ParseSwitch, true, "1", "true", "YES", "on")
	accepts(t, ParseSwitch, false, "", "0", "False", "no")
}

func TestAmbiguousTextIsRefusedWithItsCause(t *testing.T) {
	refuses(t, ParseCPU, "missing a unit", "200", "50")
	refuses(t, ParseCPU, "not a CPU quota", "banana", "", "NaN", "1e3")
	refuses(t, ParseCPU, "above zero", "0", "0%")
	refuses(t, ParseCPU, "comma", "0,5")
	refuses(t, ParseSize, "missing a unit", "512")
	refuses(t, ParseSize, "not a size", "512Q", "5ib")
	refuses(t, ParseSize, "too large", "99999999T")
	refuses(t, ParseDuration, "missing a unit", "80")
	refuses(t, ParseDuration, "negative", "-1s")
	refuses(t, ParseDuration, "too long", "99999999h")
	refuses(t, ParseShare, "missing a unit", "0.05")
	refuses(t, ParseMultiplier, "above zero", "0", "-1", "Inf", "fast")
	refuses(t, ParseSwitch, "neither", "maybe")
}

func TestFiguresPrintWithThreeDigits(t *testing.T) {
	for _, c := range [][2]string{
		{Duration(999_700), "1ms"}, {Duration(12_345_678), "12.3ms"}, {Duration(90 * time.Second), "90s"}, {Duration(0), "0s"},
		{Size(24 << 20), "24M"}, {Size(1536 << 20), "1.5G"}, {Size(640), "640B"},
		{Percent(0.00123), "0.123%"}, {Number(12345.6), "12346"}, {Count(1234567), "1,234,567"}, {Count(-123), "-123"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
