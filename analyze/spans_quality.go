package analyze

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/perfcage/perfcage/internal/spans"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

func spanQuality(q *spans.Quality) SpanQuality {
	return SpanQuality{
		Records: q.Records, Duplicates: q.Duplicates, Untimed: q.Untimed, Negative: q.Negative, Malformed: q.Malformed,
		MissingParents: q.MissingParents, ReusedIDs: q.ReusedIDs, Cycles: q.Cycles, Skewed: q.Skewed, MaxSkewNs: q.MaxSkew,
		Skipped: q.TextLines + q.OtherRecords + q.OtherSignals, Damaged: q.Damaged,
	}
}

// qualityWarnings says what was wrong with the input and what was done about it.
func qualityWarnings(q *spans.Quality) []string {
	warnings := []string{}
	if len(q.Unlinked) > 0 {
		warnings = append(warnings, "no column for the parent was found in "+text.List(q.Unlinked, 3)+
			", so each span stands alone, and links, own times, critical paths and causes are unknown; name it with --columns parent=COLUMN")
	}
	warnings = append(warnings, q.Problems...)
	// Each sentence has its count, then a noun with %s for the plural.
	for _, w := range []struct {
		n          int
		noun, rest string
	}{
		{q.Duplicates, "duplicate span%s", "counted once"},
		{q.Untimed, "untimed span%s", "(no start or no end) left out"},
		{q.Negative, "span%s", "of negative length (the end is before the start) left out"},
		{q.Malformed, "malformed span%s", "(a time, id or name of the wrong type or out of range) left out"},
		{q.MissingParents, "span%s", "with a missing parent, such as " + q.MissingExample + "; each is taken as a root"},
		{q.ReusedIDs, "span%s", "with the id of a different span; all count"},
		{q.Cycles, "cycle%s", "of parents cut at the earliest span"},
		{q.Skewed, "span%s", "with clock skew against the parent, of up to " + units.Duration(time.Duration(q.MaxSkew)) + "; times are not corrected"},
		{q.TextLines, "line%s", "of other text skipped"},
		{q.OtherSignals, "record%s", "of metrics, logs or profiles skipped"},
		{q.OtherRecords, "JSON record%s", "without spans skipped"},
	} {
		plural := "s"
		if w.n == 1 {
			plural = ""
		}
		if w.n > 0 {
			warnings = append(warnings, units.Count(w.n)+" "+fmt.Sprintf(w.noun, plural)+" "+w.rest)
		}
	}
	return warnings
}

func qualityNotes(q *spans.Quality, summary bool) (notes []string) {
	notes = slices.Clone(q.Notes)
	if q.NoOutcome > 0 {
		notes = append(notes, fmt.Sprintf("errors are unknown for %s, since no column that is understood says whether they failed; "+
			"name one with --columns status=COLUMN or error=COLUMN", units.Counted(q.NoOutcome, "span")))
	}
	if summary {
		return notes
	}
	if len(q.IDLikeKeys) > 0 {
		notes = append(notes, fmt.Sprintf("attributes with more than %s values are taken for ids and are never markers: %s",
			units.Count(spans.MaxValues), text.List(q.IDLikeKeys, 5)))
	}
	if q.DetailsCut {
		notes = append(notes, "the input has more events, links, attributes or error messages than are kept, so some spans lack theirs; --trace shows all of one trace's")
	}
	if q.TooManyKeys {
		notes = append(notes, fmt.Sprintf("only %s attribute keys are kept, and the input has more", units.Count(spans.MaxKeys)))
	}
	return notes
}

// nearTwins names the first two operations that differ only in case, in the width of their letters or in a final point.
func nearTwins(ops []spans.Operation) []string {
	seen := map[string]spans.Operation{}
	for _, op := range ops {
		key := strings.ToLower(width.Fold.String(strings.TrimSuffix(op.Service, ".") + "\n" + strings.TrimSuffix(op.Name, ".")))
		if other, taken := seen[key]; taken {
			return []string{fmt.Sprintf("%q and %q are spelt nearly alike, and are counted apart", other.Service+" "+other.Name, op.Service+" "+op.Name)}
		}
		seen[key] = op
	}
	return nil
}
