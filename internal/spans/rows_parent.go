package spans

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var hintsAtParent = regexp.MustCompile(`(?i)parent|caller|child|ref|pid|up`)

// learnParent gives the role to a column that no name has claimed, if its values are the ids of other rows of their traces.
func (l *layout) learnParent(sample [][]field, keys []string) {
	if slices.ContainsFunc(keys, func(key string) bool { return l.column(key).role == parentRole }) {
		return
	}
	rows := make([]cells, len(sample))
	ids := map[[2]string]bool{}
	for n, row := range sample {
		l.pick(l.cellsOf(nil, row), &rows[n])
		ids[[2]string{rows[n][traceRole].text, rows[n][spanRole].text}] = true
	}
	best, most := "", 0
	for _, key := range keys {
		if l.column(key).role != noRole {
			continue
		}
		parents, filled, found := map[[2]string]bool{}, 0, 0
		for n, row := range sample {
			cell := strings.TrimSuffix(valueOf(row, key), ".0")
			if isNoParent(cell) {
				continue
			}
			// A root's or a transaction's id stands in its own row too. A short number may be a count or a depth.
			if cell == rows[n][spanRole].text || len(cell) < 8 && !hintsAtParent.MatchString(key) {
				found = 0
				break
			}
			if filled++; ids[[2]string{rows[n][traceRole].text, cell}] {
				parents[[2]string{rows[n][traceRole].text, cell}], found = true, found+1
			}
		}
		if found > 0 && 2*found >= filled && len(parents) > most {
			best, most = key, len(parents)
		}
	}
	if best != "" {
		l.column(best).role = parentRole
		l.notes = append(l.notes,
			fmt.Sprintf("column %q holds the ids of other rows, and was read as the parent; --columns can name another", best))
	}
}

func isNoParent(cell string) bool {
	return isNothing(cell, parentRole) || strings.TrimLeft(cell, "0") == "" || cell == "-1" || strings.EqualFold(cell, "root")
}

// sayWhatIsUnknown comes after the last row of an input, whose first was the from-th. In JSON any row may bring a new key.
func (d *document) sayWhatIsUnknown() {
	l := d.layout
	if l == nil || l.exported || l.omitsEmpty || d.table.n == d.first {
		return
	}
	var has [roles]bool
	for _, c := range l.columns {
		has[c.role] = true
	}
	if !has[parentRole] {
		d.quality.Unlinked = append(d.quality.Unlinked, d.name)
	}
	if has[statusRole] || has[errorRole] {
		return
	}
	for i := d.first; i < d.table.n; i++ {
		pg, k := d.table.at(i)
		pg.flags[k] |= NoOutcome
	}
}
