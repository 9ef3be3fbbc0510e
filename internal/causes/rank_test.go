package causes

import (
	"cmp"
	"strings"
	"testing"
)

func TestRank(t *testing.T) {
	// A finding's name and service are one letter each, and from has a letter for each finding that leads to it.
	type finding struct {
		name, service, from string
		weight              float64
		question            int
	}
	for _, test := range []struct {
		name  string
		found []finding
		least float64
		want  string
	}{
		{"nothing found gives nothing", nil, 0, ""},
		{"a finding is told after what leads to it", []finding{{name: "a", weight: 5, from: "b"}, {name: "b", weight: 1}}, 0, "ba"},
		{"a cycle loses nothing", []finding{
			{name: "a", weight: 3, from: "b"}, {name: "b", weight: 2, from: "c"}, {name: "c", weight: 1, from: "a"},
		}, 0, "cba"},
		{"a fault weighs as its own findings together", []finding{
			{name: "a", weight: 4}, {name: "b", service: "s", weight: 3}, {name: "c", service: "s", weight: 2},
		}, 0, "bca"},
		{"a fault weighs as its heaviest follower", []finding{
			{name: "a", weight: 4}, {name: "b", weight: 1}, {name: "c", weight: 5, from: "b"},
		}, 0, "bca"},
		{"followers do not add up", []finding{
			{name: "a", weight: 4}, {name: "b", weight: 2}, {name: "c", weight: 3, from: "b"}, {name: "d", weight: 2, from: "b"},
		}, 0, "abcd"},
		{"an earlier question comes before a heavier answer", []finding{{name: "a", weight: 9, question: 1}, {name: "b", weight: 1}}, 0, "ba"},
		{"least leaves out light faults, not light findings", []finding{
			{name: "a", weight: 2}, {name: "b", service: "s", weight: 2}, {name: "c", service: "s", weight: 1},
		}, 3, "bc"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var found []*Finding
			for _, f := range test.found {
				found = append(found, &Finding{
					Cause: Cause{Name: f.name}, evidence: evidence{sure: 1, harm: f.weight},
					Question: f.question, root: cmp.Or(f.service, f.name),
				})
			}
			for i, f := range test.found {
				for _, other := range found {
					if strings.Contains(f.from, other.Name) {
						found[i].From = append(found[i].From, other)
					}
				}
			}
			got := ""
			for _, f := range Rank(found, test.least) {
				got += f.Name
			}
			if got != test.want {
				t.Errorf("order = %q, want %q", got, test.want)
			}
		})
	}
}
