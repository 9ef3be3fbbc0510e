package profiles

import (
	"cmp"
	"slices"
	"strings"
)

// Collector is the function that owns the garbage collector's background work, with its many leaves.
const Collector = "runtime.gcBgMarkWorker"

// Function is a function's part of a profile.
type Function struct {
	Name string
	Flat int64 // in the function itself
	Cum  int64 // with all that it calls
}

// Top returns the n functions with the most value of their own. A wait always ends in the runtime,
// so in mutex and block profiles it belongs to the function that asked for it.
func (p *Profile) Top(n int) []Function {
	if p.Kind == Mutex || p.Kind == Block {
		return p.top(n, func(stack []string) string { return innermost(stack, isWaiting) })
	}
	return p.top(n, func(stack []string) string { return stack[len(stack)-1] })
}

// Owners is like Top, but charges what the standard library does to the function that called it:
// "main.hashPassword" tells its author more than "crypto/sha256.block".
func (p *Profile) Owners(n int) []Function { return p.top(n, owner) }

func (p *Profile) top(n int, charge func(stack []string) string) []Function {
	type entry struct {
		Function
		lastStack int // so that recursion counts once
	}
	byName := map[string]*entry{}
	for i, s := range p.Stacks {
		for _, name := range s.Functions {
			e := byName[name]
			if e == nil {
				e = &entry{Function{Name: name}, -1}
				byName[name] = e
			}
			if e.lastStack != i {
				e.Cum, e.lastStack = e.Cum+s.Value, i
			}
		}
		byName[charge(s.Functions)].Flat += s.Value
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

// innermost returns the innermost function that is not to be skipped, or else the leaf.
func innermost(stack []string, skip func(string) bool) string {
	for _, name := range slices.Backward(stack) {
		if !skip(name) {
			return name
		}
	}
	return stack[len(stack)-1]
}

func owner(stack []string) string {
	if slices.Contains(stack[:min(2, len(stack))], Collector) {
		return Collector
	}
	return innermost(stack, IsStandard)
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

// ShortName drops the folders from a function's name: "pool.(*Pool).Get".
func ShortName(function string) string {
	path, _, _ := strings.Cut(function, "[")
	return function[strings.LastIndexByte(path, '/')+1:]
}
