package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// SetUp is the groups that take part in the steps that run once: up to the last that has such a step.
func (p *Plan) SetUp() [][]*Member {
	for i, group := range slices.Backward(p.Groups) {
		if slices.ContainsFunc(slices.Concat(group[0].Before, group[0].After), func(c Command) bool { return c.Once }) {
			return p.Groups[:i+1]
		}
	}
	return nil
}

// once sees that the steps which run once come before all others. The copy holds what every
// earlier step did, so one that ran again would do its work twice.
func (r *resolver) once(entries []entry) {
	needed := false
	check := func(path string, steps []Command, complain bool) {
		for i := range slices.Backward(steps) {
			step := &steps[i]
			switch {
			case step.Once:
				needed = true
			case needed && step.Initdb:
				step.Once = true
			case needed && complain:
				r.errs.Add(fmt.Sprintf("%s[%d]", path, i), "a later step runs once, and the copy made after it holds this step's work too; "+
					"give this step once: true, or move it after that one")
			}
		}
	}
	for i, group := range slices.Backward(r.Groups) {
		later := needed
		for n, m := range group {
			needed = later
			check(entries[i].path+".after", m.After, n == 0)
			check(entries[i].path+".before", m.Before, n == 0)
		}
	}
}

var (
	plainInitdb = regexp.MustCompile(`^(exec )?"?(\$\(pg_config --bindir\)"?/|/[\w./-]+/bin/)?initdb"?( [\w ./=:@"'-]*)?$`)
	// These options read or write other files, or put settings of the user's into the cluster.
	initdbReachesOut = regexp.MustCompile(` ["']?(-[A-Za-z]*[XcLS]|--(wal|xlog|set|pw|sync-only))`)
)

// isInitdb recognises PostgreSQL's initdb, alone and with nothing of the round but its process's
// folder. It is the one step that is copied unasked: of any other, nobody can tell what else it
// touches, or whether it gives the same result twice.
func isInitdb(self *Member, c Command) bool {
	var words []string
	for _, word := range c.Words {
		if slices.ContainsFunc(word, func(p part) bool { return p.kind > setting && (p.kind != folder || p.Member != self.Name) }) {
			return false
		}
		words = append(words, word.In(&Places{}))
	}
	if len(words) == 3 && words[0] == "/bin/sh" && words[1] == "-c" {
		words = words[2:]
	}
	line := strings.TrimSpace(strings.Join(words, " "))
	return plainInitdb.MatchString(line) && !initdbReachesOut.MatchString(line) && len(c.Env["PGDATA"].Ports()) == 0
}
