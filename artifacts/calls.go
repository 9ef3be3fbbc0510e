package artifacts

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/perfcage/perfcage/internal/text"
)

// Link is a process that was given a relay's address in place of another's. Replicas go by their common name.
type Link struct {
	Caller string `json:"caller"`
	Callee string `json:"callee"`
	// Used says that the relay had a connection under load, and Bypassed that the caller had one that went round it.
	Used     bool `json:"used,omitempty"`
	Bypassed bool `json:"bypassed,omitempty"`
}

// KnowsCallsTo reports whether the run has all calls to a process. Where it has not, they are unknown, and not zero.
func (r *Run) KnowsCallsTo(callee string) (known bool) {
	for _, l := range r.Links {
		if l.Callee == callee && l.Bypassed {
			return false
		}
		known = known || l.Callee == callee && l.Used
	}
	return known
}

// Counting is the parts of a counting round, which has one operation in flight, so that each call belongs to one.
type Counting struct {
	// Idle has no operation, and so shows the background work.
	Idle []Window `json:"idle"`
	// Sent has, for each request, the time from its first operation until what its last left behind has had time to end.
	Sent []Window `json:"sent"`
	// Operations is how many the round opened with, and then how many of each request it sent.
	Operations []int `json:"operations"`
}

// CallerAttribute marks the span of a recorded call, and names its caller. The span's service is the callee.
const CallerAttribute = "perfcage.caller"

// Call is one request of a process to another, or the opening of a connection.
type Call struct {
	Start, End     time.Duration
	Caller, Callee string
	Protocol       string // http, grpc, postgresql, mysql or redis; tls or tcp for a round trip that was not decoded
	Connection     uint64 // numbered within the run
	Connect        bool
	Failed         bool
	Sent, Received int64  // bytes
	Name           string // the statement, command or route, without its literals
}

// CallsHeader is the first line of calls.csv. Its kind is call or connect, and its outcome ok or failed.
const CallsHeader = "start,end,caller,callee,protocol,connection,kind,outcome,sent,received,name"

// Append adds the call's row of calls.csv to b.
func (c *Call) Append(b []byte) []byte {
	kind, outcome := "call", OK
	if c.Connect {
		kind = "connect"
	}
	if c.Failed {
		outcome = Failed
	}
	number := func(n int64) { b = append(strconv.AppendInt(b, n, 10), ',') }
	word := func(s string) { b = append(append(b, s...), ',') }
	number(int64(c.Start))
	number(int64(c.End))
	word(c.Caller)
	word(c.Callee)
	word(c.Protocol)
	number(int64(c.Connection))
	word(kind)
	word(outcome.String())
	number(c.Sent)
	number(c.Received)
	return append(appendCell(b, c.Name), '\n')
}

// Calls visits each call of a run that has Links, roughly in the order in which they ended. A file that lacks some is an error.
func (r *Run) Calls(visit func(Call)) error {
	row, path, n := rowParser{cells: map[string]string{}}, filepath.Join(r.Dir, CallsFile), 0
	err := eachLine(path, func(number int, line []byte) error {
		if number == 1 {
			return nil
		}
		row.rest, row.bad = line, false
		c := Call{
			Start: time.Duration(row.number()), End: time.Duration(row.number()), Caller: row.cell(), Callee: row.cell(), Protocol: row.cell(),
			Connection: row.number(), Connect: row.cell() == "connect", Failed: row.cell() != OK.String(),
			Sent: int64(row.number()), Received: int64(row.number()), Name: row.cell(),
		}
		if row.bad || c.End < c.Start {
			return fmt.Errorf("not a call: %q", text.Clip(string(line), 80))
		}
		n++
		visit(c)
		return nil
	})
	if err == nil && r.State == Complete && n != r.CallCount {
		err = fmt.Errorf("%s has %d calls, but the run stored %d; copy the whole run directory, or run it again", path, n, r.CallCount)
	}
	return err
}
