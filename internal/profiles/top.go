package profiles

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/judge/report"
)

// Function is the report's.
type Function = report.Function

// Top returns the n functions with the most value of their own. A wait always ends in the runtime,
// so in mutex and block profiles it belongs to the function that asked for it.
func (p *Profile) Top(n int) []Function {
	if p.Kind == Wait || p.Kind == Faults {
		return p.Owners(n)
	}
	if p.Kind == Mutex || p.Kind == Block {
		return p.top(n, func(stack []string) string { return innermost(stack, isWaiting) })
	}
	return p.top(n, func(stack []string) string { return stack[len(stack)-1] })
}

// Owners is like Top, but charges what a library does to the function that called it:
// "main.hashPassword" tells its author more than "crypto/sha256.block".
func (p *Profile) Owners(n int) []Function { return p.top(n, p.owner) }

func (p *Profile) top(n int, charge func(stack []string) string) []Function {
	type entry struct {
		Function
		lastStack int // so that recursion counts once
	}
	byName := map[string]*entry{}
	for i, s := range p.Stacks {
		charged := charge(s.Functions) // which may be a kind of work, and no frame
		for _, name := range append(slices.Clip(s.Functions), charged) {
			e := byName[name]
			if e == nil {
				e = &entry{Function{Name: name}, -1}
				byName[name] = e
			}
			if e.lastStack != i {
				e.Cum, e.lastStack = e.Cum+s.Value, i
			}
		}
		byName[charged].Flat += s.Value
	}
	var top []Function
	for _, e := range byName {
		if e.Flat > 0 {
			top = append(top, e.Function)
		}
	}
	slices.SortFunc(top, func(a, b Function) int { return cmp.Or(cmp.Compare(b.Flat, a.Flat), cmp.Compare(a.Name, b.Name)) })
	return top[:min(n, len(top))]
}

// A Split is a function's samples, with those that it is responsible for, in some stretches of time and outside them.
type Split struct {
	Name            string
	Inside, Outside float64
}

// Split is empty unless the samples have times.
func (p *Profile) Split(inside func(time.Duration) bool) (all []Split) {
	index := map[string]int{}
	for _, s := range p.Stacks {
		if len(s.Times) == 0 {
			continue
		}
		name := p.owner(s.Functions)
		if _, known := index[name]; !known {
			index[name], all = len(all), append(all, Split{Name: name})
		}
		for _, at := range s.Times {
			if inside(time.Duration(at)) {
				all[index[name]].Inside++
			} else {
				all[index[name]].Outside++
			}
		}
	}
	return all
}

// innermost returns the innermost function that is not to be skipped, or else the leaf.
func innermost(stack []string, skip func(string) bool) string {
	for _, name := range slices.Backward(stack) {
		if !skip(name) {
			return name
		}
	}
	return stack[len(stack)-1]
}

func isWaiting(function string) bool {
	root := rootPackage(function)
	return root == "runtime" || root == "sync" || root == "internal"
}

// IsStandard reports whether the function belongs to Go's standard library. A module path needs
// no dot, so the library's top-level folders are listed.
func IsStandard(function string) bool {
	switch rootPackage(function) {
	case "archive", "bufio", "bytes", "cmp", "compress", "container", "context", "crypto", "database",
		"encoding", "errors", "fmt", "hash", "html", "image", "index", "internal", "io", "iter", "log",
		"maps", "math", "mime", "net", "os", "path", "reflect", "regexp", "runtime", "slices", "sort",
		"strconv", "strings", "sync", "syscall", "text", "time", "unicode", "unique", "vendor", "weak":
		return true
	}
	return !strings.Contains(function, ".") || strings.HasPrefix(function, "type:") // assembly, generated
}

// rootPackage returns the first element of a function's import path.
func rootPackage(function string) string {
	function, _, _ = strings.Cut(function, "[")
	if first, _, ok := strings.Cut(function, "/"); ok {
		return first
	}
	first, _, _ := strings.Cut(function, ".")
	return first
}

// lastElement drops the folders from a function's name: "pool.(*Pool).Get".
func lastElement(function string) string {
	plain := function
	if end := strings.IndexAny(function, "[ "); end >= 0 {
		plain = function[:end]
	}
	return function[strings.LastIndexByte(plain, '/')+1:]
}

var startsWithVersion = regexp.MustCompile(`^v\d+\.`)

// ShortName is a function's name for a reader. It keeps a folder only before a version, which names nothing: "go-redis/v9.NewClient".
func ShortName(function string) string {
	name := lastElement(function)
	if folders := strings.TrimSuffix(function, name); folders != "" && startsWithVersion.MatchString(name) {
		name = path.Base(folders) + "/" + name
	}
	return strings.ReplaceAll(name, "%2e", ".") // as the linker writes the dot of yaml.v3
}
