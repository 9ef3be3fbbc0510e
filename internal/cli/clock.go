package cli

import (
	"fmt"
	"strings"
	"time"
)

// parseAt reads a clock time or a full time, in the local zone if it names none.
func parseAt(s string) (at time.Time, clockOnly bool, err error) {
	written := strings.ToUpper(strings.Join(strings.Fields(s), " "))
	zone := time.Local
	if before, name, found := strings.Cut(strings.TrimSpace(s), " "); found && strings.Contains(name, "/") {
		zone, err = time.LoadLocation(name)
		if err != nil {
			return at, false, err
		}
		written = strings.ToUpper(before)
	}
	written = strings.NewReplacer(" UTC", "Z", "UTC", "Z", " GMT", "Z", " Z", "Z", " +", "+", " -", "-", " AM", "AM", " PM", "PM").Replace(written)
	for _, day := range []string{"", "2006-01-02T", "2006-01-02 "} {
		for _, clock := range []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM"} {
			if at, err := time.ParseInLocation(day+clock, written, zone); err == nil {
				return at, day == "", nil
			}
			for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
				if at, err := time.ParseInLocation(day+clock+offset, written, time.UTC); err == nil {
					return at, day == "", nil
				}
			}
		}
	}
	if at, err := parseMoment(s); err == nil {
		return at.Local(), false, nil
	}
	return at, false, fmt.Errorf("%q is not a time; write 14:05, 14:05Z, '14:05 Europe/Paris', '2026-03-01 14:05' or Unix time", s)
}
