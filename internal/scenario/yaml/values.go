package yaml

import (
	"strings"
	"time"

	"github.com/perfcage/perfcage/internal/text/units"
	"github.com/perfcage/perfcage/internal/text/yamlfile"
)

func duration(v yamlfile.Value) time.Duration { return yamlfile.As(v, units.ParseDuration) }

// positive reads a field whose zero means "left out" in Go. Written in a file, a zero means zero,
// and must not silently become the default. After a mistake it returns a fallback, so that
// validation does not go on to report the field as missing.
func positive[N int | float64](v yamlfile.Value, read func(yamlfile.Value) N) N {
	return positiveOr(1, v, read)
}

func positiveDuration(v yamlfile.Value) time.Duration { return positiveOr(time.Hour, v, duration) }

func positiveOr[N int | float64 | time.Duration](fallback N, v yamlfile.Value, read func(yamlfile.Value) N) N {
	n := read(v)
	if v.IsSet() && n <= 0 {
		v.Errorf("must be above zero, or left out")
		return fallback
	}
	return n
}

// wait reads a duration that a file may set to zero, which in Go would select the default.
func wait(v yamlfile.Value) time.Duration {
	if !v.IsSet() {
		return 0
	}
	return max(duration(v), time.Nanosecond)
}

func listOf[T any](v yamlfile.Value, read func(yamlfile.Value) T) []T {
	var all []T
	for _, item := range v.List() {
		all = append(all, read(item))
	}
	return all
}

// mapOf reads a mapping whose keys the user chooses. It returns nil for an empty one.
func mapOf[T any](v yamlfile.Value, read func(yamlfile.Value) T) map[string]T {
	entries := v.Entries()
	if len(entries) == 0 {
		return nil
	}
	all := make(map[string]T, len(entries))
	for _, entry := range entries {
		all[entry.Key] = read(entry.Value)
	}
	return all
}

// oneOf returns the one of keys that is set, if any. A second is a mistake.
func oneOf(f yamlfile.Fields, keys ...string) string {
	choices := strings.Join(keys[:len(keys)-1], ", ") + " or " + keys[len(keys)-1]
	found := ""
	for _, key := range keys {
		switch {
		case !f.Get(key).IsSet():
		case found == "":
			found = key
		default:
			f.Get(key).Errorf("%s is set too; keep one of %s", found, choices)
		}
	}
	return found
}
