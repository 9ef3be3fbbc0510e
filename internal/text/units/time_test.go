package units

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func TestTimesAreReadAsPeopleWriteThem(t *testing.T) {
	local := time.FixedZone("", 3600)
	for want, spellings := range map[string][]string{
		"2026-03-01 13:05:00": {
			"2026-03-01T13:05:00Z", "2026-03-01 14:05", "2026-03-01 14:05 Europe/Paris", "2026-03-01T14:05:00+01:00[Europe/Paris]", "2026/03/01 08:05 -0500",
			"Sun Mar  1 14:05:00 CET 2026", "Sun, 01 Mar 2026 13:05:00 GMT", "Mar 1, 2026 @ 14:05:00.000", "March 1st 2026 at 8:05 a.m. EST", "01/Mar/2026:14:05:00 +0100",
			"1.3.2026 14:05", "20260301T130500Z", "2026-03-01 18:35 UTC+5:30", "2026-03-01 14:05:00 +0100 CET", "14:05 1 March 2026", "1772370300", "1772370300000",
			"2026-03-01 10:05 America/Argentina/Buenos_Aires", "2026-03-01 13:05 utc",
		},
		"2026-10-13 13:00:00": {"13/10/2026 2pm", "10/13/2026 14:00", "Oct 13 2026 14h00", "Tuesday 13 OCT 2026 15:00 CEST"},
		"0000-03-01 13:05:00": {"Mar 1 14:05"},
		"0000-01-01 13:05:00": {"14:05", "13:05Z", "3:05 pm +02:00", "13:05:00 UTC"},
	} {
		for _, written := range spellings {
			at, clockOnly, err := ParseTime(written, local)
			if got := at.UTC().Format(time.DateTime); got != want || clockOnly != strings.HasPrefix(want, "0000-01") || err != nil {
				t.Errorf("%s: %s, %v, %v", written, got, clockOnly, err)
			}
		}
	}
}

func TestATimeThatCouldBeTwoIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		"03/01/2026 14:05": "day or the month", "14:05 CST": "several zones", "14:05 Mars/Olympus": "unknown time zone",
		"teatime": "not a time", "25:00": "not a time", "2026-02-30 10:00": "not a time", "": "not a time", "14:05 or so": "not a time",
	} {
		if _, _, err := ParseTime(written, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", written, err, want)
		}
	}
}
