package ci

import (
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr,omitempty"`
	Time     string `xml:"time,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
	Out   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// names is those that are taken. A viewer keeps one case of each class and name, so a pass could hide a failure.
type names map[string]bool

// unique numbers a name from its second use on.
func (taken names) unique(name string) string {
	name = text.Safe(name)
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprintf("%s (%d)", name, n)
	}
	taken[free] = true
	return free
}

// JUnitFile knows what JUnit writes.
var JUnitFile = regexp.MustCompile(`^<\?xml.*\n<testsuites name="perfcage"`)

// JUnit writes one suite for each result and one case for each check. A miss is a failure; a check
// that could not be judged is an error; one that is undecided is skipped.
func JUnit(w io.Writer, results []Result) error {
	seconds := func(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }
	doc := junitSuites{junitCounts: junitCounts{Name: "perfcage"}}
	var total time.Duration
	suites := names{}
	for _, r := range results {
		suite := junitSuite{junitCounts: junitCounts{Name: suites.unique(r.Name), Time: seconds(r.Time)}}
		suite.Out = text.SafeLines(strings.Join(slices.Concat([]string{r.Verdict}, r.Lead, []string{r.Facts}, r.Reasons, r.Notes), "\n"), "")
		cases, taken := r.cases(), names{}
		for _, c := range cases {
			out := junitCase{
				Name: taken.unique(c.Name), Class: suite.Name, File: text.Safe(inRepository(c.File)), Line: c.Line,
				Time: seconds(r.Time / time.Duration(len(cases))), // viewers sum the cases
				Out:  text.Safe(c.Measured),
			}
			first, _, _ := strings.Cut(c.Message, "\n")
			problem := &junitProblem{Message: text.Safe(first), Type: r.Verdict, Text: text.SafeLines(r.explain(c), "")}
			switch c.Status {
			case Failed:
				out.Failure = problem
				suite.Failures++
			case Unjudged:
				out.Error = problem
				suite.Errors++
			case Undecided:
				problem.Type = "" // the schema gives skipped none
				out.Skipped = problem
				suite.Skipped++
			}
			suite.Cases = append(suite.Cases, out)
		}
		suite.Tests = len(cases)
		doc.Tests += suite.Tests
		doc.Failures += suite.Failures
		doc.Errors += suite.Errors
		doc.Skipped += suite.Skipped
		doc.Suites = append(doc.Suites, suite)
		total += r.Time
	}
	doc.Time = seconds(total)
	data, err := xml.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
