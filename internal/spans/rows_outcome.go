package spans

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// What databases, and spreadsheets in their languages, write for a truth value and for a status.
var (
	yesWords    = wordSet("1 1.0 true t yes y x wahr vrai verdadero verdadeiro vero waar sant prawda истина ja oui")
	noWords     = wordSet("0 0.0 false f no n falsch faux falso onwaar falskt fałsz ложь nein non")
	failedWords = wordSet("2 2.0 error err failure failed fail fatal fault exception timeout internal unavailable deadline_exceeded data_loss unimplemented")
	okWords     = wordSet("0 0.0 1 1.0 ok unset success succeeded successful passed info warn warning done completed")
	// OpenTelemetry takes these of gRPC's codes for the server's fault. For a client, any but OK is an error.
	grpcFaults = []int{4, 12, 13, 14, 15}
)

// statusWord is ERROR in lower case, whether it was written so, or as STATUS_CODE_ERROR or StatusCode.ERROR.
func statusWord(cell string) string {
	switch cell { // spares most rows a copy in lower case
	case "", "0", "1", "false":
		return cell
	case "Unset", "UNSET", "STATUS_CODE_UNSET":
		return "unset"
	case "Ok", "OK", "STATUS_CODE_OK":
		return "ok"
	}
	return strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(cell), "status_code_"), "statuscode.")
}

// httpStatus is 0 for a cell that is none. It may be followed by its reason, as in 503 Service Unavailable.
func httpStatus(cell string) int {
	number, _, _ := strings.Cut(strings.TrimSuffix(cell, ".0"), " ")
	if n, err := strconv.Atoi(number); err == nil && n >= 100 && n < 600 {
		return n
	}
	return 0
}

// statusOutcome is Failed, NoOutcome for a cell that is not understood, or 0.
func statusOutcome(cell string, kind Kind) Flags {
	word := statusWord(cell)
	if word == "" || word == "unset" || okWords[word] {
		return 0
	}
	if failedWords[word] {
		return Failed
	}
	status := httpStatus(cell)
	code, _ := strconv.Atoi(strings.TrimSuffix(cell, ".0"))
	switch isGRPC := code > 2 && code <= 16; {
	case status >= 500, slices.Contains(grpcFaults, code), kind == Client && (status >= 400 || isGRPC):
		return Failed
	case status > 0 || isGRPC:
		return 0
	}
	return NoOutcome
}

// errorOutcome is statusOutcome for a column that says whether a span failed, or with what.
func errorOutcome(c *column, cell string) Flags {
	switch word := statusWord(cell); {
	case word == "", word == "false" && !c.saysSuccess:
		return 0
	case yesWords[word] || noWords[word]:
		if yesWords[word] != c.saysSuccess {
			return Failed
		}
		return 0
	case okWords[word]:
		return 0
	case c.saysSuccess || c.neverSaysNo && !failedWords[word]:
		return NoOutcome
	}
	return Failed
}

// outcome lets a row's own word on failure stand. Where it has none, any column that shows a failure counts.
func (l *layout) outcome(row []cell, c *cells, kind Kind) Flags {
	status := c[statusRole]
	said := errorOutcome(c[errorRole].column, c[errorRole].text)
	flags := statusOutcome(status.text, kind) | said
	if flags&Failed != 0 || status.column != nil && status.holdsHTTP && status.text == "0" { // no reply came
		return Failed
	}
	if c[errorRole].column != nil && said == 0 {
		return 0
	}
	if !l.hasEvidence || statusWord(status.text) == "ok" {
		return flags
	}
	for _, other := range row {
		if other.holdsHTTP && statusOutcome(other.text, kind) == Failed || other.namesError && !isNothing(other.text, errorRole) {
			return Failed
		}
	}
	return flags
}

var httpStatusName = regexp.MustCompile(`^(http|httpresponse|response)(status|statuscode|code)$`)

// learnOutcomes looks at the values of the columns that may say what failed.
func (l *layout) learnOutcomes(sample [][]field, keys []string) {
	for _, key := range keys {
		c := l.column(key)
		if name := plainName(c.attribute); c.role == noRole && c.level <= l.level {
			c.holdsHTTP = httpStatusName.MatchString(name)
			c.namesError = name == "errortype" || name == "exceptiontype"
			l.hasEvidence = l.hasEvidence || c.holdsHTTP || c.namesError
		}
		if c.role != statusRole && c.role != errorRole {
			continue
		}
		var filled, statuses, zeros, denials int
		for _, row := range sample {
			if cell := valueOf(row, key); !isNothing(cell, c.role) {
				filled++
				statuses += min(1, httpStatus(cell))
				if cell == "0" {
					zeros++
				}
				if errorOutcome(&column{}, cell) == 0 {
					denials++
				}
			}
		}
		// Messages stand beside empty cells. A column that is always filled has words of its own for no.
		c.neverSaysNo = denials == 0 && filled >= max(leastPairs, len(sample)-1)
		if c.role == errorRole || statuses <= zeros || statuses+zeros < filled {
			continue
		}
		c.holdsHTTP, l.hasEvidence = true, true
		another := func(other string) bool {
			o := l.column(other)
			return o != c && (o.role == statusRole || o.role == errorRole)
		}
		if c.rank >= 0 && slices.ContainsFunc(keys, another) {
			c.role = noRole
		} else {
			l.notes = append(l.notes, fmt.Sprintf("column %q holds HTTP statuses, so 5xx is an error, and in a client's span 4xx too", key))
		}
	}
}
