package report

import (
	"cmp"
	"strings"
	"time"
)

// Clock is the one zone in which a report gives every time of day. The zero value is UTC.
type Clock struct {
	Zone       string `json:"zone,omitempty"` // such as UTC, UTC+01:00 or CET (UTC+01:00)
	UTCOffsetS int    `json:"utc_offset_s,omitempty"`
}

// Location is the zone under its short name. Its offset is fixed, so that times compare across a change of the clocks.
func (c Clock) Location() *time.Location {
	name, _, _ := strings.Cut(c.Zone, " ")
	return time.FixedZone(cmp.Or(name, "UTC"), c.UTCOffsetS)
}

// Time is a moment in that zone.
func (c Clock) Time(unixNs int64) time.Time { return time.Unix(0, unixNs).In(c.Location()) }
