package yaml

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

// objective is the text of an SLO and the place where it was written.
type objective struct {
	text string
	at   yamlfile.Value
}

func readObjectives(v yamlfile.Value) []objective {
	var all []objective
	for _, item := range v.List() {
		if item.IsMap() {
			item.Errorf(`write each objective as one line of text, such as "p99 < 80ms", in quotes if it holds ": "`)
		}
		text := strings.TrimSpace(item.String())
		if len(all) > 0 && strings.HasPrefix(text, "service") {
			all[len(all)-1].at.Errorf("inside [...] a comma ends the item; put single quotes around the whole objective")
			continue
		}
		all = append(all, objective{text, item})
	}
	return all
}

var (
	scoped    = regexp.MustCompile(`^\w+\s*\(.*\)\s*\.`)
	plainName = regexp.MustCompile(`^[\w./-]+$`)
)

// of narrows the objective to the operations of one name.
func (o objective) of(name string) objective {
	if scoped.MatchString(o.text) {
		o.at.Errorf(`an objective here is about this request alone, such as "p99 < 80ms"; move this one to slos at the top of the file`)
	}
	if !plainName.MatchString(name) {
		name = strconv.Quote(name)
	}
	o.text = "op(" + name + ")." + o.text
	return o
}
