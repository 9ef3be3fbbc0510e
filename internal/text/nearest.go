package text

import (
	"slices"
	"strconv"
	"strings"
)

// Nearest returns the choice that word is most likely a typo of, or "" if none is near.
func Nearest(word string, choices []string) string {
	fold := strings.NewReplacer("-", "", "_", "", " ", "")
	a := []rune(fold.Replace(strings.ToLower(word)))
	best, least := "", min(len(a)/3+1, 3)+1
	if len(a) > 64 {
		return ""
	}
	for _, choice := range choices {
		b := []rune(fold.Replace(strings.ToLower(choice)))
		if d := distance(a, b); d < least && d < len(b) {
			best, least = choice, d
		}
	}
	return best
}

// distance counts the insertions, deletions, replacements and swaps of neighbours between a and b.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			replace := d[i-1][j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			d[i][j] = min(replace, d[i-1][j]+1, d[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

// Choices lists the names of items, the one nearest to word first.
func Choices[T any](word string, items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = Clip(name(item), 80)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if near := Nearest(word, names[:min(len(names), 10_000)]); near != "" {
		at := slices.Index(names, near)
		names = slices.Insert(slices.Delete(names, at, at+1), 0, near)
	}
	for i := range names {
		names[i] = strconv.Quote(names[i])
	}
	return List(names, 20)
}
