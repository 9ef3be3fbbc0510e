package spans

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

// hitCount is the key under which a reply of Elasticsearch has the number of its documents.
const hitCount = "hits.hits.#"

// pages adds up the replies that are each a part of one result, since all may have been saved, in any files.
type pages struct {
	hits, total  int
	totalIsLeast bool
	searches     [8]int // the totals of the latest
	// Datadog's have a cursor, but for the last.
	withCursor, last int
}

// partial is a store's word, in the fields beside its spans, that some are missing.
func partial(reply []field) string {
	is := func(key, value string) bool { return slices.Contains(reply, field{key, value}) }
	number := func(key string) int {
		n, _ := strconv.Atoi(valueOf(reply, key))
		return n
	}
	var errs []string
	for _, f := range reply {
		list, _, _ := strings.Cut(f.key, ".")
		if list == "errors" && strings.HasSuffix(f.key, ".msg") || f.key == "error.root_cause.0.reason" ||
			strings.HasPrefix(f.key, "meta.warnings.") && strings.HasSuffix(f.key, ".detail") ||
			f.key == "exception" && number("rows") > 0 {
			errs = append(errs, Shorten(f.value))
		}
	}
	switch {
	case is("status", "PARTIAL"):
		return strings.TrimSuffix("the backend returned only part of a trace: "+Shorten(valueOf(reply, "message")), ": ")
	case is("timed_out", "true"), is("meta.status", "timeout"):
		return "the search timed out, so spans are missing"
	case is("terminated_early", "true"), is("is_partial", "true"),
		number("_shards.failed")+number("_clusters.skipped")+number("_clusters.partial") > 0:
		return "the search ended early or failed on some shards, so spans are missing"
	case number("rows_before_limit_at_least") > number("rows"):
		return "the query's limit was reached, so spans are missing"
	case len(errs) > 0:
		return "the reply lists errors, so traces may be missing: " + text.List(errs, 3)
	}
	return ""
}

// add reports whether the reply says which part of a result it is.
func (p *pages) add(reply []field) bool {
	before := *p
	hits, _ := strconv.Atoi(valueOf(reply, hitCount))
	total, _ := strconv.Atoi(valueOf(reply, "hits.total.value") + valueOf(reply, "hits.total"))
	if least := valueOf(reply, "hits.total.relation") == "gte"; hits > 0 && (hits < total || least) {
		// A live index grows a little between pages. Another total is another search.
		if !slices.ContainsFunc(p.searches[:], func(known int) bool { return 20*max(known-total, total-known) <= total }) {
			copy(p.searches[1:], p.searches[:])
			p.searches[0], p.total = total, p.total+total
		}
		p.hits += hits
		p.totalIsLeast = p.totalIsLeast || least
	}
	if valueOf(reply, "meta.page.after") != "" {
		p.withCursor++
	} else if valueOf(reply, "meta.request_id") != "" && valueOf(reply, "meta.status") != "" {
		p.last++
	}
	return *p != before
}

// settle counts the pages that were never saved as damage.
func (p *pages) settle(q *Quality) {
	if p.total > 0 {
		p.hits = max(0, p.hits-q.Duplicates) // a page that was saved twice
	}
	switch missing := p.total - p.hits; {
	case missing >= 0 && p.totalIsLeast:
		q.damage(unbounded, "the search matched over %s documents and only %s were saved, so spans are missing",
			units.Count(p.total), units.Count(p.hits))
	case missing > 0:
		q.damage(missing, "the search matched %s documents and only %s were saved, so spans are missing",
			units.Count(p.total), units.Count(p.hits))
	}
	if p.withCursor > 0 && p.last == 0 {
		q.damage(unbounded, "the reply has a next page that was not saved, so spans are missing")
	}
}

// noteReply takes in what a store says beside the spans that it returns. A worker has no place
// for that, and leaves the object to the walker.
func (p *parser) noteReply(reply []field) {
	remark := partial(reply)
	if paged := p.pages.add(reply); p.table == nil && (paged || remark != "") {
		p.fail(errSyntax)
	} else if remark != "" {
		p.remarks = append(p.remarks, remark)
	}
}

// replyField reads the value of a key with which a store may say that spans are missing.
func (p *parser) replyField(f *fields) {
	key := string(p.key)
	if key == "total" { // within hits
		key = "hits.total"
	}
	f.reply = p.flatten(f.reply, key, func([]field) bool { return false })
}

// endReply is noteReply for the general reader, which has found so many records in the object.
func (p *parser) endReply(f *fields, records int) {
	switch {
	case f.hasHits && valueOf(f.reply, "hits.total.value")+valueOf(f.reply, "hits.total") != "":
		p.noteReply(append(f.reply, field{hitCount, fmt.Sprint(records)}))
	case f.hasData || f.keys&hasChildren != 0 || valueOf(f.reply, "error.root_cause.0.reason") != "":
		p.noteReply(f.reply)
	}
}
