package load

import (
	"encoding/hex"
	"errors"
	"time"

	"github.com/perfcage/perfcage/artifacts"
)

// Op is one operation, as its [Caller] sees it.
type Op struct {
	Seq      uint64
	Deadline time.Time
	// TracePrefix is zero if the operation is not traced.
	TracePrefix uint64
	// Due is when it should have been sent, by the clock of Now.
	Due time.Duration

	run  *run // nil for an operation that no generator performs, such as a login
	late time.Duration
}

// Now is the time since the run's epoch.
func (o *Op) Now() time.Duration {
	if o.run == nil {
		return 0
	}
	return o.run.now()
}

// Paced reports whether the operation fell due by a rate.
func (o *Op) Paced() bool { return o.run != nil && o.run.plan.Rate > 0 }

// Record keeps a part of the operation, which ended with err. It may be called on any goroutine.
func (o *Op) Record(part artifacts.Part, name string, from, to time.Duration, err error) {
	r := o.run
	if r == nil || r.plan.Parts == nil {
		return
	}
	s := artifacts.Sample{Part: part, Name: name, Seq: o.Seq, Due: from, Sent: from, Done: max(from, to)}
	if from == o.Due {
		s.Late = o.late
	}
	if o.TimedOut(err) {
		s.Outcome = artifacts.TimedOut
	} else if err != nil {
		s.Outcome = artifacts.Failed
	}
	r.queue(&r.parts, &s)
}

// TimedOut reports whether err came of the operation's running out of time, or of an interrupt.
func (o *Op) TimedOut(err error) bool {
	return err != nil && (errors.Is(err, ErrTimedOut) || !time.Now().Before(o.Deadline) || o.run != nil && o.run.ctx.Err() != nil)
}

// AppendTraceparent appends the value of the W3C header that makes the receiver's spans children
// of the operation's root span.
func (o Op) AppendTraceparent(b []byte) []byte {
	trace, span := artifacts.TraceID(o.TracePrefix, o.Seq), artifacts.RootSpanID(o.TracePrefix, o.Seq)
	b = hex.AppendEncode(append(b, "00-"...), trace[:])
	b = hex.AppendEncode(append(b, '-'), span[:])
	return append(b, "-01"...)
}

// Traceparent returns the header's value, or "" if the operation is not traced.
func (o Op) Traceparent() string {
	if o.TracePrefix == 0 {
		return ""
	}
	return string(o.AppendTraceparent(make([]byte, 0, 55)))
}
