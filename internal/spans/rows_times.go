package spans

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
)

// clockLayouts are how databases, consoles and spreadsheets print a time. One without a zone is in UTC.
var clockLayouts = []string{
	time.RFC3339, "2006-01-02 15:04:05", "2006-01-02T15:04:05",
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05 -0700", "2006-01-02 15:04:05 -0700 MST",
	"2006-01-02 15:04:05 UTC", "2006/01/02 15:04:05", "Jan 2, 2006 @ 15:04:05",
}

var (
	grouped         = regexp.MustCompile(`^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$`)
	groupedByPoints = regexp.MustCompile(`^-?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)
	spaced          = regexp.MustCompile(`^-?[1-9]\d{0,2}(\pZ\d{3})+([.,]\d+)?$`)
	// onlyDecimal has a comma that cannot be one between thousands.
	onlyDecimal = regexp.MustCompile(`^[\d.]+,(\d{1,2}|\d{4,})$`)
	// rounded is a spreadsheet's view of a number too long for its cell.
	rounded = regexp.MustCompile(`^\d([.,]\d{1,9})?[eE]\+?(09|1\d)$`)
	// roundedID is what a spreadsheet or a data frame leaves of an id that it took for a number.
	roundedID = regexp.MustCompile(`^\d[.,]\d+[eE]\+\d+$`)
	// loneMark has a mark that may be a decimal one or one between thousands.
	loneMark    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	withSeconds = regexp.MustCompile(`\d:\d\d:\d\d`)
)

// decimalMarkOf is the decimal mark that a number proves its file to have, or 0.
func decimalMarkOf(cell string) byte {
	marks := strings.Count(cell, ",") + strings.Count(cell, ".")
	switch {
	case onlyDecimal.MatchString(cell), marks > 1 && groupedByPoints.MatchString(cell):
		return ','
	case marks > 1 && grouped.MatchString(cell):
		return '.'
	}
	return 0
}

// noteLoneMark says how durations such as 1.250 are read, where the separator leaves that open and no duration settles it.
func (l *layout) noteLoneMark(rows []cells) {
	if l.Separator == 0 || l.Separator == ',' {
		return
	}
	var example cell
	for _, row := range rows {
		switch d := row[durationRole]; {
		case loneMark.MatchString(d.text) && row[endRole].column == nil:
			example = d
		case strings.ContainsAny(d.text, ".,"):
			return
		}
	}
	if example.column == nil || example.unit == nano {
		return
	}
	reading := "a decimal one"
	if l.number(example.text, micro).ns >= 1e6 {
		reading = "one between thousands"
	}
	l.notes = append(l.notes, fmt.Sprintf("column %q holds %s, whose mark was read as %s; if that is wrong, export it as plain numbers",
		example.key, example.text, reading))
}

// number reads a number in a unit.
func (l *layout) number(cell string, u unit) stamp {
	// Only a point can be a mark between thousands here.
	s, ok := plainDecimal(bytesOf(cell), int(u)-1)
	if ok && (l.decimalMark != ',' && l.Separator != ';' || !strings.Contains(cell, ".")) {
		return s
	}
	if strings.ContainsAny(cell, " \u00a0\u202f") && spaced.MatchString(cell) {
		cell = strings.Join(strings.Fields(cell), "")
	}
	whole := u == nano && l.Separator == ';' // a spreadsheet's nanoseconds, which have no fraction
	switch commas, points := strings.Count(cell, ","), strings.Count(cell, "."); {
	case points > 0 && (points+commas > 1 || l.decimalMark == ',' || whole) && groupedByPoints.MatchString(cell):
		cell = strings.NewReplacer(".", "", ",", ".").Replace(cell)
	case commas == 0:
	case (commas+points > 1 || l.decimalMark == '.' || whole || l.Separator != ';' && l.decimalMark == 0) && grouped.MatchString(cell):
		cell = strings.ReplaceAll(cell, ",", "")
	default:
		cell = strings.Replace(cell, ",", ".", 1)
	}
	return parseDecimal([]byte(cell), int(u)-1)
}

// moment reads a start or an end. The first number in a column gives its unit, by its size.
func (l *layout) moment(c *column, cell string) stamp {
	if cell == "" {
		return stamp{}
	}
	if isDate(cell) {
		return l.clockTime(cell)
	}
	if c.unit == 0 {
		const year2001 = 1e9 // in seconds
		size := l.number(cell, nano).ns
		for u, least := second, int64(year2001); u > 0 && size >= least; u, least = u-3, min(least, 1e15)*1000 {
			c.unit = u
		}
	}
	if s := l.number(cell, c.unit); c.unit != 0 && !s.bad {
		return s
	}
	return l.clockTime(cell)
}

// isDate goes by two hyphens, which no number has.
func isDate(cell string) bool {
	return len(cell) > len(time.DateOnly) && cell[4] == '-' && cell[7] == '-'
}

// A minute is the text of a date and time up to its seconds, and the moment at which that minute begins in UTC.
type minute struct {
	text [len("2006-01-02 15:04:")]byte
	ns   int64
}

// clockTime reads a date and time. Most are in UTC and in the same minute as the one before, and need only their seconds read.
func (l *layout) clockTime(cell string) stamp {
	const at = len(minute{}.text)
	var seconds stamp
	if len(cell) >= at+2 && cell[at] < '6' && isDigit(cell[at+1]) {
		if text := strings.TrimSuffix(cell[at:], "Z"); len(text) == 2 || len(text) > 3 && text[2] == '.' {
			if s, ok := plainDecimal(bytesOf(text), 9); ok {
				seconds = s
			}
		}
	}
	if seconds.known && l.minute.ns != 0 && cell[:at] == string(l.minute.text[:]) {
		return stamp{ns: l.minute.ns + seconds.ns, known: true}
	}
	s := l.anyClockTime(cell)
	if seconds.known && s.known && cell[4] == '-' && cell[at-1] == ':' && s.ns < math.MaxInt64-2*int64(time.Minute) {
		l.minute = minute{[at]byte(bytesOf(cell)), s.ns - seconds.ns}
	}
	return s
}

func (l *layout) anyClockTime(cell string) stamp {
	for range clockLayouts {
		if t, err := time.Parse(clockLayouts[l.clock], cell); err == nil {
			return stampOf(t)
		}
		l.clock = (l.clock + 1) % len(clockLayouts)
	}
	if !withSeconds.MatchString(cell) {
		return stamp{bad: true}
	}
	t, _, err := units.ParseTime(cell, time.UTC)
	if err != nil {
		return stamp{bad: true}
	}
	return stampOf(t) // which refuses the year 0 of a time that names none
}

// length reads a duration, which may bring its own unit.
func (l *layout) length(c *column, cell string) stamp {
	if cell == "" {
		return stamp{}
	}
	if s := l.number(cell, c.unit); c.unit != 0 && !s.bad {
		return s
	}
	d, err := time.ParseDuration(strings.ReplaceAll(cell, " ", ""))
	return stamp{ns: int64(d), known: err == nil, bad: err != nil}
}

// leastPairs of a parent and its child show the unit of their durations beyond doubt.
const leastPairs = 10

// unitOfDurations goes by where children begin within their parents' spare time, since units are a thousandfold apart.
// usual is the habit of the formats that give a start in µs or ns, which serves where few spans nest. ClickHouse's is ns.
func (l *layout) unitOfDurations(sample []cells) (found, usual unit) {
	type timed struct{ start, length float64 }
	byID := map[[2]string]timed{}
	for _, row := range sample {
		start := row[startRole]
		if start.column == nil {
			continue
		}
		if start.attribute == "Timestamp" && row[nameRole].isIn("SpanName") && row[durationRole].isIn("Duration") {
			return nano, nano
		}
		byID[[2]string{row[traceRole].text, row[spanRole].text}] = timed{
			float64(l.moment(start.column, start.text).ns), float64(l.number(row[durationRole].text, micro).ns) / 1e3,
		}
		if start.unit == nano || start.unit == micro {
			usual = start.unit
		}
	}
	var ratios []float64
	for _, row := range sample {
		child := byID[[2]string{row[traceRole].text, row[spanRole].text}]
		parent := byID[[2]string{row[traceRole].text, row[parentRole].text}]
		if parent.length > child.length && child.start > parent.start {
			ratios = append(ratios, (child.start-parent.start)/(parent.length-child.length))
		}
	}
	if len(ratios) == 0 {
		return usual, usual
	}
	slices.Sort(ratios)
	// In the true unit the ratio is at most one, but for skew. An early start leaves two units possible.
	const most, doubtful = 8, 1.05
	found = nano
	ratio := ratios[len(ratios)/2]
	for ; ratio > most && found < second; ratio /= 1000 {
		found += 3
	}
	switch sure := len(ratios) >= leastPairs && ratio <= doubtful; {
	case found == usual, sure && (found > usual || ratio > 0.05 && ratios[len(ratios)-1] <= doubtful):
		return found, usual
	case found < usual:
		return usual, usual
	}
	return 0, usual
}
