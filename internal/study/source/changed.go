package source

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// A change with more files, or a file with more ranges, is too large for its lines to single out a function.
const mostFiles, mostRanges = 200, 200

// sourceFile matches the languages whose profiles give lines.
var sourceFile = regexp.MustCompile(`\.(go|[cm]?[jt]s|py|rs|c|cc|cpp|cxx|h|hpp)$`)

// ChangedLines returns, for the source files among the changes, the ranges of lines in to that differ, and the headings
// of the blocks around them. A profile gives only the line at which a function begins.
func (r Revision) ChangedLines(ctx context.Context, to Revision, changes []Change) (map[string][][2]int, error) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return !sourceFile.MatchString(c.To) })
	if len(changes) == 0 {
		return nil, nil
	}
	// Each file comes whole, as the context of its changes.
	args := []string{"-c", "core.quotePath=false", "--literal-pathspecs", "diff-tree", "-r", "--unified=1000000", "--no-prefix", renames, r.Commit, to.Commit, "--"}
	for _, c := range changes[:min(mostFiles, len(changes))] {
		args = append(args, c.To)
		if c.From != "" {
			args = append(args, c.From)
		}
	}
	out, err := r.source.git(ctx, args...)
	lines := map[string][][2]int{}
	for file := range strings.SplitSeq(out, "\ndiff --git ") {
		_, file, _ = strings.Cut(file, "\n+++ ")
		if parts := strings.SplitN(file, "\n", 3); len(parts) == 3 {
			name := strings.TrimSuffix(parts[0], "\t")
			lines[name] = changedRanges(parts[2], strings.HasSuffix(name, ".go"))
		}
	}
	return lines, err
}

// A heading is the lines that open a block, with their indentation.
type heading struct{ indent, first, last int }

// changedRanges reads a diff that has the whole file. Blocks are told by their indentation, which serves for any language.
func changedRanges(diff string, isGo bool) [][2]int {
	var ranges [][2]int
	var open []heading
	number, continued := 0, false
	for line := range strings.Lines(diff) {
		sign, code := line[0], strings.TrimSpace(line[1:])
		if sign == ' ' || sign == '+' {
			number++
		}
		if code == "" || sign == '\\' || strings.HasPrefix(code, "//") || code[0] == '#' {
			continue
		}
		indent := strings.Index(line[1:], code)
		around := slices.IndexFunc(open, func(h heading) bool { return h.indent >= indent })
		if around < 0 {
			around = len(open)
		}
		if sign != '-' {
			h := heading{indent, number, number}
			// The end of a long signature, a brace on its own line and what follows a decorator belong to the heading before.
			if around < len(open) && open[around].indent == indent && (continued || code[0] == ')' || code[0] == '{') {
				h.first, h.last = open[around].first, open[around].last
				if continued {
					h.last = number
				}
			} else if isGo && strings.HasPrefix(code, "func ") {
				h.last += 2 // a function that needs no frame is placed at its first instruction, among its first statements
			}
			open, continued = append(open[:around], h), code[0] == '@'
		}
		if sign == '+' {
			around++
		}
		if sign != ' ' {
			for _, h := range open[:around] {
				ranges = append(ranges, [2]int{h.first, h.last})
			}
		}
	}
	return merged(ranges)
}

// merged joins the ranges that touch, in order.
func merged(ranges [][2]int) (all [][2]int) {
	slices.SortFunc(ranges, func(a, b [2]int) int { return a[0] - b[0] })
	for _, r := range ranges {
		if last := len(all) - 1; last >= 0 && r[0] <= all[last][1]+1 {
			all[last][1] = max(all[last][1], r[1])
		} else if len(all) < mostRanges {
			all = append(all, r)
		}
	}
	return all
}
