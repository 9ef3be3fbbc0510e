package cli

import "testing"

func TestAtReadsTimesAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		"14:05Z": "0000-01-01 14:05:00 +0000", "14:05:30 utc": "0000-01-01 14:05:30 +0000", "2:05 pm +02:00": "0000-01-01 14:05:00 +0200",
		"2026-03-01T14:05:00-05:00": "2026-03-01 14:05:00 -0500", "2026-03-01 14:05 UTC": "2026-03-01 14:05:00 +0000",
	} {
		at, clockOnly, err := parseAt(written)
		if got := at.Format("2006-01-02 15:04:05 -0700"); got != want || clockOnly != (want[0] == '0') || err != nil {
			t.Errorf("%s: %s, %v, %v", written, got, clockOnly, err)
		}
	}
	if at, _, _ := parseAt("9:05"); at.Location().String() != "Local" || at.Hour() != 9 {
		t.Error(at)
	}
	if _, _, err := parseAt("teatime"); err == nil {
		t.Error("teatime was read")
	}
}
