package spans

import "github.com/perfcage/perfcage/internal/text"

const searchTimedOut = "the search timed out, so spans are missing"

// reply is what a backend says beside the spans that it returns.
type reply struct {
	hasData, partial, timedOut bool
	message                    string
	errors                     []string
}

// replyErrors reads the errors of Jaeger's query API.
func (p *parser) replyErrors(r *reply) {
	p.flatten(nil, "", func(record []field) bool {
		for _, f := range record {
			if f.key == "msg" && len(r.errors) < maxProblems {
				r.errors = append(r.errors, Shorten(f.value))
			}
		}
		return true
	})
}

// remark passes on a backend's word that spans are missing. A worker has no place for it, and leaves the object to the walker.
func (p *parser) remark(r *reply) {
	var remark string
	switch {
	case r.partial:
		remark = "the backend returned only part of a trace"
		if r.message != "" {
			remark += ": " + r.message
		}
	case r.timedOut:
		remark = searchTimedOut
	case len(r.errors) > 0:
		remark = "the reply lists errors, so traces may be missing: " + text.List(r.errors, 3)
	default:
		return
	}
	if p.table == nil {
		p.fail(errSyntax)
	} else {
		p.remarks = append(p.remarks, remark)
	}
}
