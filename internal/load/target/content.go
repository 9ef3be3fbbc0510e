package target

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/perfcage/perfcage/internal/load/data"
	"github.com/perfcage/perfcage/internal/scenario/schema"
)

// Shares is the part of the operations that each entry of a mix gets. It is nil without a choice.
func (w Workload) Shares() map[string]float64 {
	mix, _ := w.Target.(schema.Mix)
	if len(mix) < 2 {
		return nil
	}
	total, shares := 0.0, map[string]float64{}
	for _, c := range mix {
		total += cmp.Or(c.Weight, 1)
	}
	for _, c := range mix {
		shares[c.Name] = cmp.Or(c.Weight, 1) / total
	}
	return shares
}

// digest stands for a table's cells, whatever the file's format and the order of its columns. It is
// stored, so it is kept too short to give a password back.
func digest(t *data.Table) string {
	if t == nil {
		return ""
	}
	var order []int
	for _, column := range slices.Sorted(slices.Values(t.Columns)) {
		order = append(order, slices.Index(t.Columns, column))
	}
	sum := sha256.New()
	_ = t.WriteColumns(sum, order) // a hash cannot fail
	return fmt.Sprintf("%x", sum.Sum(nil)[:3])
}

// Bodies is those of the measured requests, sorted, with their references as written. path resolves a file's name.
func (w Workload) Bodies(path func(string) string) []string {
	return slices.Sorted(slices.Values(bodies(w.Target, path)))
}

// Requests is the operation and the logins as they were written. It is empty for a Go function.
func (w Workload) Requests() []byte {
	written, _ := json.Marshal([]any{w.Target, w.Login, cmp.Or(w.Users, &schema.Users{}).Login})
	return written
}

// LongestThinking is the most that one operation can think.
func LongestThinking(t schema.Target) (longest time.Duration) {
	switch o := t.(type) {
	case schema.Mix:
		for _, c := range o {
			longest = max(longest, LongestThinking(c.Target))
		}
	case schema.Flow:
		for _, step := range o {
			longest += max(step.Think, step.ThinkUpTo)
		}
	}
	return longest
}

func bodies(t schema.Target, path func(string) string) (all []string) {
	switch o := t.(type) {
	case schema.Mix:
		for _, c := range o {
			all = append(all, bodies(c.Target, path)...)
		}
	case schema.Flow:
		for _, step := range o {
			all = append(all, bodies(step.Request, path)...)
		}
	case schema.Request:
		all = protocolOf(o).bodies(path)
	}
	return slices.DeleteFunc(all, func(body string) bool { return body == "" })
}

// fileContent is empty for anything but a regular file, since a pipe can be read only once. A long file's is its digest.
func fileContent(name string) string {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return "" // Open reports it
	}
	defer func() { _ = file.Close() }()
	if info.Size() > maxInlineFile {
		sum := sha256.New()
		_, _ = io.Copy(sum, file)
		return fmt.Sprintf("%x", sum.Sum(nil))
	}
	content, _ := io.ReadAll(file)
	return string(content)
}
