package render

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/redact"
)

// settings are perfcage's variables that shape a run. One of a suite's own could be a secret, so it counts only if it holds a number.
var settings = []string{
	"PERF_RUN", "PERF_RUN_SHORT", "PERF_BASE_REF", "PERF_CPU", "PERF_MEM", "PERF_SLO_MULTIPLIER", "PERF_UNCAPPED", "PERF_STRICT",
}

var numericSetting = regexp.MustCompile(`^PERF_\w+=\d{1,7}$`)

// Command is a shell line that runs words with the settings that this program has.
func Command(words ...string) string {
	var parts, own []string
	for _, name := range settings {
		if value := os.Getenv(name); value != "" {
			parts = append(parts, name+"="+text.Shell(value))
		}
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); numericSetting.MatchString(pair) && !slices.Contains(settings, name) && !redact.InData(name) {
			own = append(own, pair)
		}
	}
	slices.Sort(own)
	return strings.Join(slices.Concat(parts, own, []string{text.Shell(words...)}), " ")
}
