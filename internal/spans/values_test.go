package spans

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestPlainDecimalsAgreeWithTheirExponentForm(t *testing.T) {
	r := seeded(19)
	for range 20_000 {
		text := fmt.Appendf(nil, "%020d", r.Uint64())[r.IntN(20):]
		text[r.IntN(len(text))] = "0123456789.../:"[r.IntN(15)]
		shift := 3 * r.IntN(4)
		if got, want := parseDecimal(text, shift), parseDecimal(fmt.Appendf(nil, "%se0", text), shift); got != want {
			t.Fatalf("%s shifted by %d is %v, not %v", text, shift, want, got)
		}
	}
}

func TestTimesOfOneMinuteAgreeWithTheLibrary(t *testing.T) {
	for _, minute := range []string{"2026-01-01 10:07:", "2026-01-01T10:07:"} {
		l := new(layout)
		for _, first := range strings.Fields("01 02.5Z 03+02:00") {
			for _, then := range strings.Fields("00 59.999999999 59.9999999999 60 7 07. 07.Z 07,5 07Z 07.25+01:00 0x -1") {
				l.clockTime(minute + first)
				if got, want := l.clockTime(minute+then), l.anyClockTime(minute+then); got != want {
					t.Errorf("%s%s after %s is %v, not %v", minute, then, first, want, got)
				}
			}
		}
	}
}

func TestHexWordsAgreeWithStrconv(t *testing.T) {
	for at := range 16 {
		for c := range 256 {
			digits := []byte("9aF0fA10b2C3d4E5")
			digits[at] = byte(c)
			want, err := strconv.ParseUint(string(digits), 16, 64)
			if got, ok := hex16(digits); ok != (err == nil) || ok && got != want {
				t.Fatalf("%q gives %x, %v", digits, got, ok)
			}
		}
	}
}
