package spans

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A role is what a column says of a span.
type role int

const (
	noRole role = iota
	traceRole
	spanRole
	parentRole
	nameRole
	startRole
	endRole
	durationRole
	// From here on, an attribute may play the role too.
	serviceRole
	podRole
	kindRole
	statusRole
	errorRole
	roles
)

var roleNames = [roles]string{
	"", "trace", "span", "parent", "name", "start", "end", "duration", "service", "pod", "kind", "status", "error",
}

// usualNames has each role's columns as plainName spells them, without a unit. Where a row has several, the first counts.
var usualNames = [roles]string{
	traceRole:    "traceid tracetraceid ddtraceid trace",
	spanRole:     "spanid tracespanid ddspanid transactionid id span",
	parentRole:   "parentspanid parentid traceparentid parentspan parent",
	nameRole:     "spanname resourcename resource operationname transactionname name operation opname endpoint",
	startRole:    "starttime starttimestamp spanstarttime start startedat begintime begin timestamp time ts date",
	endRole:      "endtime endtimestamp spanendtime end endedat finishtime",
	durationRole: "spanduration transactionduration duration eventduration elapsed elapsedtime latency dur",
	serviceRole:  "servicename service localendpointservicename application app",
	podRole:      "podname k8spodname kubernetespodname pod cmdbid",
	kindRole:     "spankind kind",
	statusRole:   "statuscode otelstatuscode spanstatus status eventoutcome outcome",
	errorRole:    "error haserror iserror failed isfailed errored haserrors errorflag " + successNames,
}

var usualWords = func() (words [roles][]string) {
	for r, names := range usualNames {
		words[r] = strings.Fields(names)
	}
	return words
}()

// successNames are the columns in which true is no error.
const successNames = "success issuccess succeeded"

// A unit is the power of ten that turns a number into nanoseconds, plus one so that zero is unknown.
type unit int

const nano, micro, milli, second unit = 1, 4, 7, 10

var unitNames = map[unit]string{
	nano: "ns unixnano nanoseconds nanos nano", micro: "us µs unixmicro microseconds micros micro",
	milli: "ms unixmilli milliseconds millis milli", second: "s unix seconds secs sec",
}

func unitNamed(name string) unit {
	for u, names := range unitNames {
		if slices.Contains(strings.Fields(names), name) {
			return u
		}
	}
	return 0
}

// containers hold attributes, or a whole record, under their own name.
var containers = regexp.MustCompile(`(?i)^(_source|data|fields|content|custom|meta|metrics|labels|tags|process|resource|(span_?|resource_?)?attributes)\.`)

// A column is a key of a row.
type column struct {
	key  string
	role role
	rank int // the least wins
	unit unit

	attribute  string // the key without its containers
	level      int    // how many those are
	ofResource bool
	isMessage  bool

	// Of an error column: true is a success; and none of its first values is a no that we know.
	saysSuccess, neverSaysNo bool
	holdsHTTP, namesError    bool // it has HTTP statuses, or the type of an error
}

func plainName(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}

// guessColumn goes by the name alone.
func guessColumn(key string) column {
	c := column{key: key, attribute: key}
	for prefix := containers.FindString(key); prefix != ""; prefix = containers.FindString(c.attribute) {
		c.attribute, c.level = c.attribute[len(prefix):], c.level+1
		c.ofResource = c.ofResource || strings.HasPrefix(plainName(prefix), "resource") || strings.EqualFold(prefix, "process.")
	}
	name := plainName(c.attribute)
	c.isMessage = slices.Contains([]string{"message", "statusmessage", "statusdescription", "errormessage"}, name)
	c.saysSuccess = slices.Contains(strings.Fields(successNames), name)
	if strings.HasSuffix(key, "custom.duration") { // Datadog's, beside times that are rounded
		name, c.level = "durationns", c.level-1
	}
	for r, names := range usualWords {
		for rank, usual := range names {
			suffix, found := strings.CutPrefix(name, usual)
			if !found {
				continue
			}
			if u := unitNamed(strings.TrimPrefix(suffix, "in")); suffix == "" || u != 0 && role(r).isTime() {
				// Of two that differ only in their unit, the finer counts.
				c.role, c.unit, c.rank = role(r), u, 20*rank+int(u)
				if u == 0 {
					c.rank += int(micro) + 1
				}
				return c
			}
		}
	}
	return c
}

func (r role) isTime() bool { return r == startRole || r == endRole || r == durationRole }

// Columns says which columns hold what, by their plain names.
type Columns map[string]statedColumn

type statedColumn struct {
	column
	written string
}

// ParseColumns reads a mapping from roles to columns. A time's column may end with its unit, as in "took:ms".
func ParseColumns(mapping map[string]string) (Columns, error) {
	stated := Columns{}
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		c := guessColumn(name)
		written := strings.TrimSpace(mapping[name])
		if c.role == noRole {
			return nil, fmt.Errorf("columns: %q is nothing that a span has; write ROLE=COLUMN, where ROLE is one of %s",
				name, strings.Join(roleNames[1:], ", "))
		}
		if at := strings.LastIndexByte(written, ':'); at >= 0 && c.role.isTime() {
			c.unit = unitNamed(strings.TrimSpace(written[at+1:]))
			if c.unit == 0 {
				return nil, fmt.Errorf("columns: %q is no unit; write ns, us, ms or s", written[at+1:])
			}
			written = written[:at]
		}
		if _, taken := stated[plainName(written)]; taken || plainName(written) == "" {
			return nil, fmt.Errorf("columns: %s needs a column of its own, not %q", name, written)
		}
		stated[plainName(written)] = statedColumn{c, written}
	}
	return stated, nil
}

// A Deployment's pods end with a hash and five more characters, a DaemonSet's with the five, and a StatefulSet's with a number.
var podEnding = regexp.MustCompile(`(-([bcdfghjklmnpqrstvwxz\d]{5,10}|[a-f\d]{7,10})-[a-z\d]{5}|-[bcdfghjklmnpqrstvwxz\d]{5}|-\d+)$`)

func serviceOfPod(pod string) string { return podEnding.ReplaceAllString(pod, "") }
