package units

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	unixTime = regexp.MustCompile(`^@?(\d{10}|\d{13}|\d{16}|\d{19})(\.\d+)?$`)
	compact  = regexp.MustCompile(`(?i)^(\d{4})(\d\d)(\d\d)T?(\d\d)(\d\d)(\d\d)?`)
	// JavaScript and Java name the zone again after the offset, and Windows puts the offset in brackets.
	zoneRemark = regexp.MustCompile(`(\d{4}|Z) ?[(\[][A-Za-z ]+[)\]]$|\((UTC[+-][\d:]+)\)$`)
	zonePath   = regexp.MustCompile(`[(\[]?\b([A-Za-z]{2,}(?:/[A-Za-z][\w+-]*){1,2})[)\]]?`)
	clockPart  = regexp.MustCompile(`(?i)(?:^|[\sT:,_])(?:(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?: ?([ap])\.?m\b\.?)?|(\d{1,2}) ?([ap])\.?m\b\.?)` +
		`(?: ?(?:UTC|GMT)? ?([+-])(\d{1,2}):?(\d\d)?\b| ?(Z)\b)?`)
	zoneWord  = regexp.MustCompile(`(?i)\(?\b(UTC|GMT|[A-Z]{1,3}[SDE]?T|MSK)\b\)?`)
	fillers   = regexp.MustCompile(`(?i)\b((mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|at|on|of)\b|[@,]`)
	ordinal   = regexp.MustCompile(`(?i)(\d)(st|nd|rd|th)\b`)
	slashDate = regexp.MustCompile(`^(\d{1,2})[/-](\d{1,2})[/-](\d{4})$`)
)

// zoneHours has the abbreviations that stand for one offset. CST and IST, for example, stand for three each.
var zoneHours = map[string]float64{
	"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2,
	"EET": 2, "EEST": 3, "MSK": 3, "SAST": 2, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9,
	"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	"BRT": -3, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}

var dateLayouts = []string{
	"2006 1 2", "2 1 2006", "2 Jan 2006", "2 January 2006", "Jan 2 2006",
	"January 2 2006", "2006 Jan 2", "2 Jan", "2 January", "Jan 2", "January 2",
}

// ParseTime reads a time as people, logs and dashboards write it, in zone unless it names another. Without a year
// it is in the year 0, and clockOnly says that it has no day either. It refuses what could be two times.
func ParseTime(written string, zone *time.Location) (t time.Time, clockOnly bool, err error) {
	s := zoneRemark.ReplaceAllString(strings.Join(strings.Fields(strings.ReplaceAll(written, "\u2212", "-")), " "), "$1$2")
	if m := unixTime.FindStringSubmatch(s); m != nil {
		since, err := time.ParseDuration(m[1] + m[2] + map[int]string{10: "s", 13: "ms", 16: "us", 19: "ns"}[len(m[1])])
		return time.Unix(0, int64(since)).In(zone), false, err
	}
	if m := compact.FindStringSubmatch(s); m != nil {
		s = fmt.Sprintf("%s-%s-%s %s:%s:%s", m[1], m[2], m[3], m[4], m[5], cmp.Or(m[6], "00")) + s[len(m[0]):]
	}
	cut := func(pattern *regexp.Regexp) (parts []string) {
		parts = pattern.FindStringSubmatch(s)
		if parts != nil {
			s = strings.Replace(s, parts[0], " ", 1)
		}
		return parts
	}
	path, clock := cut(zonePath), cut(clockPart)
	s = fillers.ReplaceAllString(ordinal.ReplaceAllString(s, "$1"), " ")
	var word []string
	for _, m := range zoneWord.FindAllStringSubmatch(s, -1) {
		if name := strings.ToUpper(m[1]); name != "OCT" && name != "SEPT" {
			word, s = m, strings.Replace(s, m[0], " ", 1)
		}
	}
	zone, err = zoneOf(zone, path, word, clock)
	if err != nil {
		return t, false, err
	}
	s = strings.TrimSpace(s)
	day, err := parseDate(s)
	if err != nil {
		return t, false, err
	}
	if t, ok := at(day, clock, zone); ok && (clock != nil || s != "") {
		return t, s == "", nil
	}
	return t, false, notATime(written)
}

func notATime(written string) error {
	return fmt.Errorf("%q is not a time; write one such as '2026-03-01 14:05 Europe/Paris', 2026-03-01T13:05Z, or Unix time", written)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// zoneOf takes an offset before a name, since only that tells the two hours apart that a clock shows twice.
func zoneOf(zone *time.Location, path, word, clock []string) (*time.Location, error) {
	switch {
	case clock != nil && clock[11] != "":
		return time.UTC, nil
	case clock != nil && clock[8] != "" && (number(clock[9]) > 14 || number(clock[10])%15 != 0):
		return nil, fmt.Errorf("%s%s:%s is no zone's offset; give one time, not a range", clock[8], clock[9], clock[10])
	case clock != nil && clock[8] != "":
		return time.FixedZone("", number(clock[8]+"1")*(number(clock[9])*3600+number(clock[10])*60)), nil
	case path != nil:
		return time.LoadLocation(path[1])
	case word == nil:
		return zone, nil
	}
	name := strings.ToUpper(word[1])
	switch hours, known := zoneHours[name]; {
	case !known:
		return nil, fmt.Errorf("%s could be several zones, or none; write an offset such as -06:00, or a name such as America/Chicago", word[1])
	case hours == 0:
		return time.UTC, nil
	default:
		return time.FixedZone(name, int(hours*3600)), nil
	}
}

func parseDate(s string) (time.Time, error) {
	if m := slashDate.FindStringSubmatch(s); m != nil {
		switch a, b := number(m[1]), number(m[2]); {
		case a <= 12 && b <= 12 && a != b:
			return time.Time{}, fmt.Errorf("%s could have the day or the month first; write it as %s-MM-DD", s, m[3])
		case b > 12:
			s = m[2] + " " + m[1] + " " + m[3]
		}
	}
	words := strings.Join(strings.FieldsFunc(strings.Replace(s, "Sept ", "Sep ", 1), func(r rune) bool {
		return strings.ContainsRune(" ./-", r)
	}), " ")
	for _, layout := range append(dateLayouts, "") {
		if day, err := time.Parse(layout, words); err == nil {
			return day, nil
		}
	}
	return time.Time{}, notATime(s)
}

// at is the time that clock shows on a day, or its midnight.
func at(day time.Time, clock []string, zone *time.Location) (_ time.Time, ok bool) {
	if clock == nil {
		clock = make([]string, 8)
	}
	hour := number(clock[1] + clock[6])
	minute := number(clock[2])
	second := number(clock[3])
	half := strings.ToLower(clock[5] + clock[7])
	if hour > 23 || minute > 59 || second > 59 || half != "" && (hour == 0 || hour > 12) {
		return day, false
	}
	if half != "" {
		hour = hour%12 + map[string]int{"a": 0, "p": 12}[half]
	}
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, number((clock[4] + "000000000")[:9]), zone), true
}
